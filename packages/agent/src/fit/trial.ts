import { type PlanInput, type PlannerPort, withTentative } from "@runledger/context";
import {
  type LearnedLimit,
  type MediaKey,
  NO_ID,
  type Payload,
  type Repair,
  RunledgerError,
  type TentativeEdit,
} from "@runledger/events";
import type { ModelRecord, Refusal, Transcript } from "@runledger/projections";

/** A change that one request tries after a refusal. It is stored in the request's recipe, and kept if that succeeds. */
export interface Experiment {
  cause: NonNullable<Payload<"model.requested">["experiment"]>["cause"];
  /** The repairs to make to a caller's own request. */
  repairs?: Repair[];
  /** The media to withhold. */
  media?: MediaKey[];
  limit?: Omit<LearnedLimit, "expiresAt">;
  /** The context is to shrink as it would after this refusal. */
  shrink?: Refusal;
}

/** An experiment as a request is planned with it. */
export interface Trial extends Experiment {
  /** When its limit would expire. */
  expiresAt: number;
  /** The hashes of the bodies that this call has had refused. */
  refused: readonly string[];
}

/** What would be known of a model if the experiment's guess were right. */
export function recordWith(
  record: ModelRecord,
  trial: Trial | undefined,
  edits: readonly TentativeEdit[],
): ModelRecord {
  if (!trial) return record;
  const limit = { ...trial.limit, kind: "other" as const, learnedAt: 0, expiresAt: Infinity };
  const refusal = edits.some(({ type }) => type === "context.compacted") ? undefined : trial.shrink;
  return { ...record, limits: [...record.limits, limit], refusal };
}

/** A transcript as it would be if `edits` were recorded. */
export function transcriptWith(transcript: Transcript, edits: readonly TentativeEdit[]): Transcript {
  const last = edits.at(-1);
  if (!last) return transcript;
  const activity = { ...transcript.activity, countedSeq: undefined, scale: last.payload.scale };
  return { ...transcript, view: withTentative(transcript.view, edits), activity };
}

/** A port that records nothing. It collects the changes, and `planWith` shows the session with them applied. */
export function tentativePort<S extends PlanInput>(
  port: PlannerPort<S>,
  planWith: (edits: TentativeEdit[]) => S,
): PlannerPort<S> {
  const edits: TentativeEdit[] = [];
  const impossible = (): RunledgerError => new RunledgerError("nothing_to_compact", "No smaller context can be tried.");
  return {
    ...port,
    isTentative: true,
    summaryUnderWay: undefined,
    planInput: async () => planWith([...edits]),
    async change(event) {
      // A second checkpoint would have to name the first, which has no id yet.
      if (edits.some(({ type }) => type === "context.compacted")) throw impossible();
      edits.push(event as TentativeEdit);
      return { id: NO_ID, seq: 0, hash: "" };
    },
    abandonNative: () => Promise.reject(impossible()),
  };
}
