import {
  type EventOf,
  lastStoredMarker,
  type Origin,
  partsOf,
  type RuntimeEvent,
  type StoredMarker,
} from "@runledger/events";
import { isDecision } from "../decisions.ts";

/** What the ledger says about how the context has been used, for the planner to decide by. */
export interface Activity {
  /** The seq of the last context change. A planner's event is fenced on it. */
  changeSeq: number;
  /** The seq of the last erasure. A summary of the context as it was before that must not be recorded. */
  erasureSeq?: number;
  /** Nothing after this seq was in a request of this session that was answered, so bounding it edits no prefix. */
  sentSeq: number;
  /** When the model last answered or was asked. */
  usedAt?: number;
  /** Where the last request went. It stands in when a caller names no dialect. */
  origin?: Origin;
  /** The cache of the last request, as its capabilities record it. */
  lastCache?: Origin & { terms: { cacheLifetimeMs?: number; longCacheMarkers?: boolean } };
  /** The newest cache marker on a message. It is kept here so that it outlives a prune or checkpoint of that message. */
  historyMarker?: StoredMarker;
  /** The first answer whose usage counted the context as it has been since its last change. */
  countedSeq?: number;
  /** The last recorded ratio of the provider's count to our estimate. */
  scale?: number;
  /**
   * The cost of keeping old tokens is counted from this seq, with one request for each step. It is set by the first
   * recorded request or answer with a usage, but not by history that is imported, inherited or loaded in one batch. An
   * undo restarts the count, so that the planner does not redo the change at once. Snapshots store this name.
   */
  rentSeq?: number;
  /** The seq of the last prune of stale results. */
  prunedSeq?: number;
  /** The end of the batch that held the last answer. */
  answerBatchEnd?: number;
}

export function noActivity(): Activity {
  return { changeSeq: 0, sentSeq: 0 };
}

export function trackActivity(before: Activity, event: RuntimeEvent): Activity {
  const activity = withMarker(before, event);
  if (isDecision(event) || event.type === "session.configured") {
    return { ...afterChange(activity, event), changeSeq: event.seq, countedSeq: undefined };
  }
  if (event.type === "session.started" || (event.type === "model.responded" && event.imported))
    return { ...activity, rentSeq: undefined };
  // An imported answer was to another harness's prompt, and says nothing about ours.
  if (event.imported || (event.type !== "model.requested" && event.type !== "model.responded")) return activity;
  if (event.payload.purpose === "summary") return activity;
  if (event.type === "model.responded") return afterAnswer(activity, event);
  const { dialect: api, params } = event.payload;
  const origin = { api, model: typeof params.model === "string" ? params.model : undefined };
  const { cacheLifetimeMs, longCacheMarkers } = event.payload.capabilities;
  const terms = {
    ...(typeof cacheLifetimeMs === "number" && { cacheLifetimeMs }),
    ...(longCacheMarkers === true && { longCacheMarkers }),
  };
  const lastCache = { ...origin, terms };
  return { ...activity, usedAt: event.time, origin, lastCache, rentSeq: activity.rentSeq ?? event.seq };
}

function withMarker(activity: Activity, { payload }: RuntimeEvent): Activity {
  const marker = "content" in payload && lastStoredMarker([...partsOf(payload.content), { native: payload.native }]);
  if (!marker) return activity;
  // A marker that asks for something new is later news than the last request.
  const lastCache = marker.ttl === activity.historyMarker?.ttl ? activity.lastCache : undefined;
  return { ...activity, historyMarker: marker, lastCache };
}

function afterChange(activity: Activity, event: RuntimeEvent): Activity {
  if (event.type === "payload.erased") return { ...activity, erasureSeq: event.seq };
  if (event.type === "context.reverted") return { ...activity, rentSeq: activity.rentSeq && event.seq };
  if (event.type !== "context.pruned" && event.type !== "context.compacted") return activity;
  const stale = event.type === "context.pruned" && event.payload.reason !== undefined;
  return { ...activity, scale: event.payload.scale, ...(stale && { prunedSeq: event.seq }) };
}

function afterAnswer(activity: Activity, { seq, time, batchEnd, payload }: EventOf<"model.responded">): Activity {
  const asked = payload.request ?? seq;
  const countedSeq = activity.countedSeq ?? (payload.usage && asked > activity.changeSeq ? seq : undefined);
  const origin = payload.request === undefined ? (payload.origin ?? activity.origin) : activity.origin;
  const rentSeq = batchEnd === activity.answerBatchEnd ? undefined : (activity.rentSeq ?? (payload.usage && seq));
  const sentSeq = Math.max(asked, activity.sentSeq);
  return { ...activity, sentSeq, usedAt: time, countedSeq, origin, rentSeq, answerBatchEnd: batchEnd };
}
