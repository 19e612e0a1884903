import type { EventOf, LearnedLimit, Origin, Payload, RuntimeEvent, Withheld } from "@runledger/events";
import { erasedBy } from "@runledger/ledger";

/** An agent's request. `sends` counts how often in a row this very body has gone out. */
export interface SentRequest extends Pick<Payload<"model.requested">, "tokens" | "bytes" | "hash" | "withheld"> {
  seq: number;
  sends: number;
  /** It is an experiment, which reveals this limit if it is answered. */
  experiment?: { limit?: LearnedLimit };
}

/** A request that was too large, for which no checkpoint has been written yet. */
export interface Refusal extends Pick<SentRequest, "tokens" | "bytes"> {
  kind: "overflow" | "over-allowance";
  /** The size to get under, in the tokens that the request was measured in. Absent if the provider gave no numbers. */
  fitTokens?: number;
}

/** `hash` is the body whose output cap was refused. It may be sent again once that limit has expired. */
type KnownLimit = LearnedLimit & Pick<Payload<"model.failed">, "kind"> & { learnedAt: number; hash?: string };

/** What one model has told the session by refusing it. */
export interface ModelRecord {
  limits: readonly KnownLimit[];
  refusal?: Refusal;
  /** The hashes of the last bodies that it refused for their size. */
  refused: readonly string[];
  /** Failed requests since its last answer, and when the last one failed. */
  failures: number;
  failedAt: number;
  /** The last request that it answered, and the media that this went without. */
  acceptedSeq?: number;
  withheld?: Withheld;
}

/** The session's requests and how models answered them. Recovery is decided from this, so it survives a restart. */
export interface Requests {
  last?: SentRequest;
  /** Only the writer that made this request may record its outcome. Any later request takes that right away. */
  awaited?: number;
  /** The seq of the last request that any model answered. */
  answeredSeq?: number;
  /** The failure with which the last request was turned down, while its messages are still in the conversation. */
  rejected?: { seq: number; for: NonNullable<Payload<"model.failed">["rejected"]> };
  /** How often such messages have been taken out since the last answer. */
  withdrawals?: number;
  models: Readonly<Record<string, ModelRecord>>;
}

const UNKNOWN: ModelRecord = Object.freeze({ limits: [], refused: [], failures: 0, failedAt: 0 });
const MAX_REMEMBERED = 16;
/** The clocks of the processes that share a store may differ by this much. */
const CLOCK_SKEW_MS = 60_000;

/** A limit that seems to come from the future was dated by a clock that has been corrected since. */
export function isInForce({ learnedAt, expiresAt }: KnownLimit, now: number): boolean {
  return learnedAt - CLOCK_SKEW_MS <= now && now < expiresAt;
}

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
      const { purpose, tokens, bytes, hash, unfitted, withheld, experiment } = event.payload;
      if (purpose === "summary" || unfitted) return requests;
      const sends = sendsOf(requests, hash);
      const last = {
        seq: event.seq,
        tokens,
        bytes,
        hash,
        sends,
        withheld,
        experiment: experiment && { limit: experiment.limit },
      };
      return { ...requests, last, awaited: event.seq, rejected: experiment && requests.rejected };
    }
    case "model.responded":
      if (event.payload.purpose === "summary") return requests;
      return afterAnswer(requests, event, asked);
    case "model.failed":
      return afterFailure(requests, event);
    case "context.compacted":
      return withoutRefusals(requests);
    case "context.revised":
      if (!requests.rejected || !event.payload.removed) return requests;
      return { ...withoutRefusals(requests), rejected: undefined, withdrawals: (requests.withdrawals ?? 0) + 1 };
    case "context.rewound":
      return { ...requests, awaited: undefined };
    case "payload.erased":
      // The answer to a request that held the erased payload may quote it, so that answer must not be recorded.
      return erasedBy(event.payload).includes(requests.awaited ?? 0) ? { ...requests, awaited: undefined } : requests;
    default:
      return requests;
  }
}

/** Clears the refusals of all models, since the context may have been shrunk for any of them. */
function withoutRefusals(requests: Requests): Requests {
  const answered = Object.entries(requests.models).map(([key, each]) => [key, { ...each, refusal: undefined }]);
  return { ...requests, models: Object.fromEntries(answered) };
}

function withLimit({ limits }: ModelRecord, limit: KnownLimit | undefined, time: number): KnownLimit[] {
  return [...limits, ...(limit ? [limit] : [])].filter((each) => isInForce(each, time)).slice(-MAX_REMEMBERED);
}

function afterAnswer(requests: Requests, { seq, time, payload }: EventOf<"model.responded">, asked?: Origin): Requests {
  const { models, last } = requests;
  const request = payload.request === last?.seq ? last : undefined;
  const answeredSeq = payload.request ?? seq;
  if (!request && !models[keyOf(asked)]) return { models, answeredSeq };
  const record = { ...modelRecord(requests, asked), failures: 0, refusal: undefined };
  const limit = request?.experiment?.limit;
  record.limits = withLimit(record, limit && { ...limit, kind: "other", learnedAt: time }, time);
  if (request) Object.assign(record, { acceptedSeq: request.seq, withheld: request.withheld });
  return { models: { ...models, [keyOf(asked)]: record }, answeredSeq };
}

function afterFailure(requests: Requests, { seq, time, payload }: EventOf<"model.failed">): Requests {
  const { kind, limit, origin, fitTokens, suspected } = payload;
  const request = payload.request === requests.last?.seq ? requests.last : undefined;
  if (request?.experiment) return { ...requests, awaited: undefined };
  const record = { ...modelRecord(requests, origin) };
  const hash = kind === "output-cap" ? request?.hash : undefined;
  record.limits = withLimit(record, limit && { ...limit, kind, hash, learnedAt: time }, time);
  // A rejected request says nothing about the health of the model, so it does not count as a failure.
  if (request && kind !== "aborted" && !payload.rejected)
    Object.assign(record, { failures: record.failures + 1, failedAt: time });
  if (request && !suspected && (kind === "overflow" || kind === "over-allowance" || kind === "bytes")) {
    record.refused = [...record.refused, request.hash].slice(-MAX_REMEMBERED);
    if (kind === "overflow" || kind === "over-allowance")
      record.refusal = { kind, tokens: request.tokens, bytes: request.bytes, fitTokens };
  }
  const models = origin ? { ...requests.models, [keyOf(origin)]: record } : requests.models;
  const rejected = payload.rejected ? { seq, for: payload.rejected } : requests.rejected;
  return { ...requests, awaited: request ? undefined : requests.awaited, rejected, models };
}
