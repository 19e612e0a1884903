import { isJsonObject, type Position } from "@runledger/events";
import { isDecision, isVerified } from "../decisions.ts";
import type { Projector } from "../projector.ts";
import { sameJson } from "../same-json.ts";
import { type Activity, noActivity, trackActivity } from "./activity.ts";
import { type Retries, trackCalls, trackRetries, type UnsettledCall } from "./calls.ts";
import { applyToView } from "./fold.ts";
import { recordHistory } from "./history.ts";
import { smallViewAt, viewAt } from "./refold.ts";
import { type Requests, trackRequests } from "./requests.ts";
import { type Summaries, trackSummaries } from "./summaries.ts";
import { copyView, emptyView, type View } from "./view.ts";
import { isOversized } from "./weight.ts";

/** The live part of a session. Its history and settled calls are in rows. */
export interface TranscriptState {
  view: View;
  /**
   * `true` after an event that needs messages which the view no longer holds: `settle` then folds the view again.
   * `oversized` if the view was dropped for its size: only a reader folds it again, until a decision may have shrunk
   * it.
   */
  stale: boolean | "oversized";
  calls: readonly UnsettledCall[];
  retries?: Retries;
  activity: Activity;
  requests: Requests;
  summaries: Summaries;
}

/** The transcript at one position. */
export interface Transcript extends Omit<TranscriptState, "stale"> {
  at: Position;
}

export const transcriptProjector: Projector<TranscriptState> = {
  name: "transcript",
  version: 2,
  initial: () => ({
    view: emptyView(),
    stale: false,
    calls: [],
    activity: noActivity(),
    requests: { models: {} },
    summaries: {},
  }),
  async apply(state, event, fold) {
    recordHistory(event, state.calls, fold);
    state.calls = trackCalls(state.calls, event, fold);
    state.retries = trackRetries(state.retries, event);
    state.requests = trackRequests(state.requests, event, state.activity.origin);
    state.activity = trackActivity(state.activity, event);
    state.summaries = trackSummaries(state.summaries, event);
    if (state.stale && isDecision(event)) state.stale = true;
    if (state.stale || (event.type === "context.compacted" && !(await isVerified(event, fold.source)))) return;
    state.stale = !applyToView(state.view, event);
  },
  async settle(state, seq, source, purpose) {
    if (!state.stale || (state.stale === "oversized" && purpose === "save")) return;
    const view = await (purpose === "read" ? viewAt : smallViewAt)(source, seq);
    state.view = view ?? emptyView();
    state.stale = view ? false : "oversized";
  },
  shed: (state, midway) =>
    isOversized(state.view, midway) ? { ...state, view: emptyView(), stale: state.stale || "oversized" } : state,
  async agrees(stored, replayed, seq, source) {
    if (!isJsonObject(stored)) return false;
    if (stored.stale) return sameJson(stored, { ...replayed, view: emptyView(), stale: "oversized" });
    // Only a decision makes a tail smaller, so no snapshot can hold this one.
    if (replayed.stale === "oversized") return false;
    const view = replayed.stale ? await viewAt(source, seq) : replayed.view;
    return sameJson(stored, { ...replayed, view, stale: false });
  },
};

/** A copy of the transcript that later events do not change. */
export function freezeTranscript(
  { view, calls, retries, activity, requests, summaries }: TranscriptState,
  at: Position,
): Transcript {
  return { view: copyView(view), calls, retries, activity, requests, summaries, at };
}
