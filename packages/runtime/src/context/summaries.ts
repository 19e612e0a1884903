import type { Answer, Summary, SummaryJob, SummaryRequest } from "@runledger/context";
import type { Dialect } from "@runledger/events";
import { nativeCompaction } from "@runledger/formats";
import { untilAborted } from "../abort.ts";
import type { Journal } from "../journal/journal.ts";
import { onDemand } from "../load.ts";
import { type RetryOptions, retryOf } from "../model/retry.ts";
import type { Model } from "../model/send.ts";
import type { SummaryModel } from "../model/summary-model.ts";
import { canRead, resolveTarget, type Target } from "./target.ts";

/** Any function, or a model. One that fails or answers badly is asked again, and then done without. */
export type Summariser =
  ((request: SummaryRequest) => Summary | Promise<Summary>) | { [D in Dialect]: Model<D> }[Dialect];

export interface SummaryOptions {
  /** What a summary should dwell on. */
  focus?: string;
  retry?: RetryOptions;
  signal?: AbortSignal;
}

/** Puts a summariser to work for the context of `target`, recording each request to a model and each failure. */
export function summaryJob(
  journal: Journal,
  summariser: Summariser,
  target: Target,
  { focus, retry, signal }: SummaryOptions,
): SummaryJob {
  const refused = async (problem: string): Promise<void> => {
    const message = journal.live.credentials.scrub(problem);
    await journal.record([{ type: "model.failed", payload: { kind: "bad-summary", purpose: "summary", message } }]);
  };
  // A summary is redacted as it comes, since it is measured, and goes into the next request, before it is recorded.
  const redact = (text: string): string => journal.engine.redactor.text("context.compacted", text);
  const redacted = (answer: Answer): Answer => ("failed" in answer ? answer : { ...answer, text: redact(answer.text) });
  const common = { refused, focus: focus && redact(focus), signal };
  if (typeof summariser === "function")
    return { ...common, summarise: async (request) => redacted(await askFunction(summariser, request, refused)) };

  const bounds = retryOf(retry);
  const { dialect, origin } = resolveTarget({}, summariser);
  const model = async (): Promise<SummaryModel> =>
    new (await onDemand()).SummaryModel(journal, summariser, bounds, signal);
  // State that the agent's own model could not read would be abandoned at once.
  const native =
    summariser.compact &&
    nativeCompaction(dialect) &&
    origin &&
    canRead(target.origin, origin) &&
    !target.nativeRefused;
  const compactNatively: SummaryJob["compactNatively"] = async (recipe, situation) => {
    const compacted = await (await model()).compact(recipe, situation);
    if (compacted === "empty") await refused("The provider's compaction came back empty.");
    return typeof compacted === "object" ? { ...compacted, summary: redact(compacted.summary) } : undefined;
  };
  return {
    ...common,
    summarise: async (...asked) => redacted(await (await model()).summarise(...asked)),
    compactNatively: native ? compactNatively : undefined,
  };
}

async function askFunction(
  summarise: Exclude<Summariser, Model>,
  request: SummaryRequest,
  refused: SummaryJob["refused"],
): Promise<Answer> {
  try {
    const summary = await untilAborted(summarise(request), request.signal);
    if (typeof summary === "string") return { text: summary };
    return typeof summary?.text === "string" ? summary : { text: "" };
  } catch (error) {
    request.signal?.throwIfAborted();
    const { kind, message } = (await onDemand()).classifyError(error);
    await refused(`The summariser failed: ${message}`);
    return { failed: true, tooLarge: kind === "overflow" || kind === "over-allowance" || kind === "bytes" };
  }
}
