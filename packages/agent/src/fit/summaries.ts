import type { Answer, Summary, SummaryJob, SummaryRequest } from "@runledger/context";
import { type SessionWriter, untilAborted } from "@runledger/engine";
import type { Dialect } from "@runledger/events";
import { classifyError, nativeCompaction } from "@runledger/formats";
import { type RetryOptions, retryOf } from "../recover/retry.ts";
import type { Model } from "../send/send.ts";
import { SummaryModel } from "../send/summary-model.ts";
import type { Extension } from "./extension.ts";
import { canRead, resolveTarget, type Target } from "./target.ts";

/** Any function, or a model. If it fails or answers badly it is asked again, and then the checkpoint is written without it. */
export type Summariser =
  ((request: SummaryRequest) => Summary | Promise<Summary>) | { [D in Dialect]: Model<D> }[Dialect];

export function isSummariser(value: unknown): boolean {
  return typeof value === "function" || typeof Object(value).send === "function";
}

export interface SummaryOptions {
  /** What a summary should dwell on. */
  focus?: string;
  retry?: RetryOptions;
  signal?: AbortSignal;
}

/**
 * Puts a summariser to work for the context of `target`, recording each request to a model and each failure. `own` is
 * given if the summariser is the agent's own model.
 */
export function summaryJob(
  writer: SessionWriter,
  summariser: Summariser,
  target: Target,
  { focus, retry, signal }: SummaryOptions,
  own?: { extension?: Extension },
): SummaryJob {
  const refused = async (problem: string): Promise<void> => {
    const message = writer.credentials.scrub(problem);
    await writer.record([{ type: "model.failed", payload: { kind: "bad-summary", purpose: "summary", message } }]);
  };
  // A summary is redacted as soon as it arrives, because it is measured and sent on before it is recorded.
  const redact = (text: string): string => writer.redactor.text("context.compacted", text);
  const redacted = (answer: Answer): Answer => ("failed" in answer ? answer : { ...answer, text: redact(answer.text) });
  const common = { refused, focus: focus && redact(focus), signal };
  if (typeof summariser === "function")
    return { ...common, summarise: async (request) => redacted(await askFunction(summariser, request, refused)) };

  const bounds = retryOf(retry);
  const { dialect, origin } = resolveTarget({}, summariser);
  const model = (): SummaryModel => new SummaryModel(writer, summariser, bounds, signal, own && target);
  const extension = own?.extension;
  // Native compaction is of use only if the agent's own model can read the result.
  const native =
    summariser.compact &&
    nativeCompaction(dialect) &&
    origin &&
    canRead(target.origin, origin) &&
    !target.nativeRefused;
  const compactNatively: SummaryJob["compactNatively"] = async (recipe, planInput) => {
    const compacted = await model().compact(recipe, planInput);
    if (compacted === "empty") await refused("The provider's compaction came back empty.");
    return typeof compacted === "object" ? { ...compacted, summary: redact(compacted.summary) } : undefined;
  };
  return {
    ...common,
    summarise: async (...asked) => redacted(await model().summarise(...asked)),
    extend: extension && (async (...asked) => redacted(await model().extend(extension, ...asked))),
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
    const { kind, message } = classifyError(error);
    await refused(`The summariser failed: ${message}`);
    return { failed: true, tooLarge: kind === "overflow" || kind === "over-allowance" || kind === "bytes" };
  }
}
