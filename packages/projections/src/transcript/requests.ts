import type { EventOf, LearnedLimit, Origin, Payload, RuntimeEvent } from "@runledger/events";

/** An agent's request. `sends` counts how often in a row this very body has gone out. */
export interface SentRequest extends Pick<Payload<"model.requested">, "tokens" | "bytes" | "hash"> {
  seq: number;
  sends: number;
}

/** A request that was too large, for which no checkpoint has been written yet. */
export interface Refusal extends Pick<SentRequest, "tokens" | "bytes"> {
  kind: "overflow" | "over-allowance";
  /** The size to get under, in the tokens that the request was measured in. Absent if the provider gave no numbers. */
  fitTokens?: number;
}

/** What one model has told the session by refusing it. */
export interface ModelRecord {
  /** `hash` is the body whose output cap was refused. It may be sent again once that limit has expired. */
  limits: readonly (LearnedLimit & Pick<Payload<"model.failed">, "kind"> & { hash?: string })[];
  refusal?: Refusal;
  /** The hashes of the last bodies that it refused for their size. */
  refused: readonly string[];
  /** Failed requests since its last answer, and when the last one failed. */
  failures: number;
  failedAt: number;
}

/** The session's dealings with models. Recovery is decided from this, so it carries on after a restart. */
export interface Requests {
  last?: SentRequest;
  /** Only the writer that made this request may record its outcome. Any later request takes that right away. */
  awaited?: number;
  models: Readonly<Record<string, ModelRecord>>;
}

const UNKNOWN: ModelRecord = Object.freeze({ limits: [], refused: [], failures: 0, failedAt: 0 });
const MAX_REMEMBERED = 16;

function keyOf(origin: Origin | undefined): string {
  return `${origin?.api}/${origin?.model ?? ""}`;
}

export function modelRecord({ models }: Requests, origin: Origin | undefined): ModelRecord {
  return models[keyOf(origin)] ?? UNKNOWN;
}

/** How often in a row the body with this hash will have gone out, if it is the next. */
export function sendsOf({ last }: Requests, hash: string): number {
  return last?.hash === hash ? last.sends + 1 : 1;
}

/** `asked` is where the last agent's request went. */
export function trackRequests(requests: Requests, event: RuntimeEvent, asked: Origin | undefined): Requests {
  if (event.imported) return requests;
  switch (event.type) {
    case "model.requested": {
      const { purpose, tokens, bytes, hash, unfitted } = event.payload;
      if (purpose === "summary" || unfitted) return requests;
      const sends = sendsOf(requests, hash);
      return { ...requests, last: { seq: event.seq, tokens, bytes, hash, sends }, awaited: event.seq };
    }
    case "model.responded":
      if (event.payload.purpose === "summary") return requests;
      return { models: update(requests, asked, { failures: 0, refusal: undefined }) };
    case "model.failed":
      return afterFailure(requests, event);
    case "context.compacted": {
      // The model that a checkpoint is for need not be the one that was asked last.
      const answered = Object.entries(requests.models).map(([key, each]) => [key, { ...each, refusal: undefined }]);
      return { ...requests, models: Object.fromEntries(answered) };
    }
    case "context.rewound":
      return { ...requests, awaited: undefined };
    default:
      return requests;
  }
}

function update({ models }: Requests, origin: Origin | undefined, change: Partial<ModelRecord>): Requests["models"] {
  const record = models[keyOf(origin)];
  return record ? { ...models, [keyOf(origin)]: { ...record, ...change } } : models;
}

function afterFailure(requests: Requests, { time, payload }: EventOf<"model.failed">): Requests {
  const { kind, limit, origin, fitTokens } = payload;
  const record = { ...modelRecord(requests, origin) };
  const request = payload.request === requests.last?.seq ? requests.last : undefined;
  const hash = kind === "output-cap" ? request?.hash : undefined;
  const limits = [...record.limits, ...(limit ? [{ ...limit, kind, hash }] : [])];
  record.limits = limits.filter(({ expiresAt }) => expiresAt > time).slice(-MAX_REMEMBERED);
  if (request && kind !== "aborted") Object.assign(record, { failures: record.failures + 1, failedAt: time });
  if (request && (kind === "overflow" || kind === "over-allowance" || kind === "bytes")) {
    record.refused = [...record.refused, request.hash].slice(-MAX_REMEMBERED);
    if (kind === "overflow" || kind === "over-allowance")
      record.refusal = { kind, tokens: request.tokens, bytes: request.bytes, fitTokens };
  }
  const models = origin ? { ...requests.models, [keyOf(origin)]: record } : requests.models;
  return { ...requests, awaited: request ? undefined : requests.awaited, models };
}
