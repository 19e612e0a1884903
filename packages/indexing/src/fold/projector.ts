import type { RuntimeEvent } from "@runledger/events";
import {
  type BillSettings,
  type CallRow,
  configureBill,
  INDEX,
  type IndexHead,
  isSameCall,
  type Projector,
  type Source,
  trackCalls,
  type UnsettledCall,
} from "@runledger/projections";
import { storable, storableKey, storableTime } from "../storable.ts";
import { termsOf } from "../terms.ts";
import { textsOf } from "../texts.ts";
import { type Description, describe, flatMetadata, sourceOf } from "./description.ts";
import { endedRequests, type OpenRequests, openRows } from "./requests.ts";

export interface IndexState {
  description: Description;
  settings: BillSettings;
  /** The rest is about the session's own events, and not those that a fork inherits. */
  spawner?: string;
  isThread?: boolean;
  times?: { first: number; last: number; areReal: boolean };
  failures: number;
  requests: OpenRequests;
  /** `since` is when the call started or asked for approval. */
  calls: readonly (UnsettledCall & { since?: number })[];
}

const THREAD = "/thread/";
/** These happen to a session, at any later time, and say nothing about when it was at work. */
const UPKEEP = /^(session\.(described|configured)|payload\.erased|context\..+|summary\.prepared)$/;

/** Describes each session in the tables that are read across sessions. */
export const indexProjector: Projector<IndexState> = {
  name: INDEX.projector,
  version: INDEX.version,
  initial: () => ({ description: { metadata: {} }, settings: {}, failures: 0, requests: { pending: [] }, calls: [] }),
  apply(state, event, fold) {
    describe(state.description, event);
    if (event.type === "session.configured") configureBill(state.settings, event.payload);
    fold.putEntry?.(() => {
      const terms = termsOf(textsOf(event));
      return terms.length > 0 ? { seq: event.seq, terms } : undefined;
    });
    if (event.session !== fold.source.info.uid) return;
    if (event.type === "session.started") {
      state.spawner = event.payload.spawnedBy?.session;
      // An erasure takes the thread's name, and leaves only its id to go by.
      state.isThread = state.spawner !== undefined && (event.erased ?? event.payload.thread !== undefined);
    }
    if (isFailure(event)) state.failures++;
    noteTime(state, event);
    noteCalls(state, event);
    for (const request of endedRequests(state.requests, event, state.settings)) fold.putEntry?.(() => ({ request }));
  },
  indexHead: headOf,
};

function isFailure({ type, payload }: RuntimeEvent): boolean {
  return (
    (type === "model.failed" && payload.kind !== "aborted") || (type === "tool.finished" && payload.outcome === "error")
  );
}

/** The time of an import counts only until the transcript gives one of its own. */
function noteTime(state: IndexState, event: RuntimeEvent): void {
  const areReal = !event.imported || event.sourceTime !== undefined;
  if (UPKEEP.test(event.type) || (state.times?.areReal && !areReal)) return;
  const time = storableTime(event.sourceTime ?? event.time);
  const { first = time, last = time } = state.times?.areReal === areReal ? state.times : {};
  state.times = { first: Math.min(first, time), last: Math.max(last, time), areReal };
}

function noteCalls(state: IndexState, event: RuntimeEvent): void {
  const calls = trackCalls(state.calls, event, { put() {} });
  const begun = event.type === "tool.started" || event.type === "approval.requested" ? event.payload.call : null;
  const since = storableTime(event.sourceTime ?? event.time);
  state.calls = begun ? calls.map((call) => (isSameCall(call, begun) ? { ...call, since } : call)) : calls;
}

/** An imported call that never started here is left out: nobody is waiting for it. */
function callRowsOf({ calls, times }: IndexState): CallRow[] {
  return calls.flatMap(({ seq, index, eventId, name, startedSeq, foreign, approval, review, since }): CallRow[] => {
    const isWaiting = !foreign && (approval ?? review) === "requested";
    if (startedSeq === undefined && !isWaiting) return [];
    const state = startedSeq === undefined ? "awaiting-approval" : "unknown";
    return [
      { seq, position: index, event_id: eventId, tool: storableKey(name), state, since: since ?? times?.last ?? 0 },
    ];
  });
}

function headOf(state: IndexState, { name, info }: Source): IndexHead {
  const { description, settings, spawner, times } = state;
  const { title = description.opening, metadata } = description;
  const calls = callRowsOf(state);
  const threadAt = state.isThread ? name.lastIndexOf(THREAD) : -1;
  const session = {
    name,
    root: (threadAt >= 0 && spawner) || info.uid,
    thread: threadAt >= 0 ? name.slice(threadAt + THREAD.length) : null,
    parent_uid: info.parent?.uid ?? null,
    parent_seq: info.parent?.seq ?? null,
    spawner_uid: spawner ?? null,
    created_at: info.createdAt,
    started_at: times?.first ?? info.createdAt,
    active_at: times?.last ?? info.createdAt,
    title: title === undefined ? null : storable(title),
    ...sourceOf(metadata),
    metadata: Object.keys(metadata).length > 0 ? JSON.stringify(metadata) : null,
    prices: settings.prices ? JSON.stringify(settings.prices) : null,
    failures: state.failures,
    unknown_outcomes: calls.filter((call) => call.state === "unknown").length,
    waiting_approvals: calls.filter((call) => call.state === "awaiting-approval").length,
  };
  return { session, metadata: flatMetadata(metadata), calls, requests: openRows(state.requests) };
}
