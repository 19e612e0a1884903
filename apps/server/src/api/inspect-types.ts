// The replies of the inspector's routes, for the page. They are in packages/runtime/src/inspect/types.ts.
// The page also uses these routes, which docs/http.md describes:
//   /sessions/{id}/events?from=SEQ&to=SEQ   a full event; an erased one has `erased: true` and `payload: null`
//   /sessions/{id}/requests/{seq}           the exact provider body; 410 with the code `erased` if that is gone
//   /sessions/{id}/read?ref=REF             { text, next?, parts?: [{ mediaType, data (base64), filename? }] }
//   /sessions/{id}/checkpoints              { checkpoints: Checkpoint[] }
//   /sessions/{id}/verify?requests=true     { ok, sessions: [{ events, head, requests?, erased?, unreproducible? }], findings }

export type * from "@runledger/runtime/inspect/types";
