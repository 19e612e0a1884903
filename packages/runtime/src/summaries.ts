import type { Answer, NativeSummary, Situation, Summary, SummaryJob, SummaryRequest } from "@runledger/context";
import { messageOf, type NewPayload, type SummaryRecipe } from "@runledger/events";
import {
  headersFor,
  nativeCompaction,
  outputCapOf,
  parseResponse,
  summaryParams,
  withOutputCap,
} from "@runledger/formats";
import type { Journal } from "./journal.ts";
import { type Model, receive } from "./model/send.ts";
import { renderSummary, requestEvent } from "./request.ts";
import { canRead, type Rendering, resolveTarget, type Target } from "./target.ts";

/** Any function, or a model. One that fails or answers badly is asked again, and then done without. */
export type Summariser = ((request: SummaryRequest) => Summary | Promise<Summary>) | Model;

export interface SummaryOptions {
  /** What a summary should dwell on. */
  focus?: string;
  signal?: AbortSignal;
}

/** Puts a summariser to work for the context of `target`, recording each request to a model and each failure. */
export function summaryJob(
  journal: Journal,
  summariser: Summariser,
  target: Target,
  { focus, signal }: SummaryOptions,
): SummaryJob {
  const refused = async (message: string): Promise<void> => {
    await journal.record([{ type: "model.failed", payload: { kind: "bad-summary", purpose: "summary", message } }]);
  };
  const common = { refused, focus, signal };
  if (typeof summariser === "function")
    return { ...common, summarise: (request) => askFunction(summariser, request, refused) };

  const own = resolveTarget({}, summariser);
  const asker = { journal, model: summariser, own, signal };
  // State that the agent's own model could not read would be abandoned at once.
  const native =
    summariser.compact && nativeCompaction(own.dialect) && own.origin && canRead(target.origin, own.origin);
  return {
    ...common,
    summarise: (request, recipe, situation) => askModel(asker, request, recipe, situation),
    compactNatively: native ? (recipe, situation) => askNatively(asker, recipe, situation, refused) : undefined,
  };
}

async function askFunction(
  summarise: Exclude<Summariser, Model>,
  request: SummaryRequest,
  refused: SummaryJob["refused"],
): Promise<Answer> {
  try {
    const summary = await summarise(request);
    if (typeof summary === "string") return { text: summary };
    return typeof summary?.text === "string" ? summary : { text: "" };
  } catch (error) {
    request.signal?.throwIfAborted();
    await refused(`The summariser failed: ${messageOf(error)}`);
    return { failed: true };
  }
}

interface Asker {
  journal: Journal;
  model: Model;
  own: Target;
  signal?: AbortSignal;
}

function askModel(asker: Asker, request: SummaryRequest, recipe: SummaryRecipe, situation: Situation): Promise<Answer> {
  const { dialect, params } = asker.own;
  const tokens = situation.scales.count(request.instructions + request.text);
  const plain = summaryParams(dialect, params, request.maxTokens);
  // The room for reasoning that a summary gets must not push the request past a small window.
  const room = Math.max(request.maxTokens, situation.budget.summaryWindow - Math.ceil(tokens * 1.1));
  const rendering = {
    ...asker.own,
    params: room < (outputCapOf(dialect, plain) ?? 0) ? withOutputCap(dialect, plain, room) : plain,
  };
  return ask(asker, { rendering, recipe, situation, tokens }, (response) => {
    const { content, usage, stopReason } = parseResponse(dialect, response);
    const text = content.map((part) => (part.type === "text" ? part.text : "")).join("");
    return { payload: { content: text, usage, stopReason }, value: { text, stopReason } };
  });
}

async function askNatively(
  asker: Asker,
  recipe: SummaryRecipe,
  situation: Situation,
  refused: SummaryJob["refused"],
): Promise<NativeSummary | undefined> {
  const { dialect, origin = {} } = asker.own;
  const result = await ask(
    asker,
    { rendering: asker.own, recipe, situation, tokens: situation.measure.tokens },
    (response) => {
      const parsed = nativeCompaction(dialect)?.parse(response);
      return { payload: { content: parsed?.summary ?? "", usage: parsed?.usage }, value: { parsed } };
    },
  );
  if ("failed" in result) return undefined;
  if (result.parsed) return { summary: result.parsed.summary, state: { origin, items: result.parsed.items } };
  await refused("The provider's compaction came back empty.");
  return undefined;
}

interface Question {
  rendering: Rendering;
  recipe: SummaryRecipe;
  situation: Situation;
  tokens: number;
}

async function ask<T>(
  { journal, model, own, signal }: Asker,
  { rendering, recipe, situation, tokens }: Question,
  read: (response: unknown) => { payload: NewPayload<"model.responded">; value: T },
): Promise<T | Extract<Answer, { failed: true }>> {
  const { body, headers } = await renderSummary(journal, situation.view, recipe, rendering);
  const { seq: request } = await journal.record([
    requestEvent(rendering, body, { position: situation.at.seq, tokens, summary: recipe }),
  ]);
  const info = {
    purpose: "summary",
    signal,
    headers: { ...headersFor(own.dialect, body), ...headers, "runledger-purpose": "summary" },
  } as const;
  let answer: ReturnType<typeof read>;
  try {
    answer = read(
      await receive(await (recipe.chunk ? model.send(body as never, info) : model.compact?.(body as never, info))),
    );
  } catch (error) {
    signal?.throwIfAborted();
    await journal.record([
      { type: "model.failed", payload: { kind: "other", purpose: "summary", request, message: messageOf(error) } },
    ]);
    return { failed: true };
  }
  await journal.record([
    { type: "model.responded", payload: { ...answer.payload, purpose: "summary", request, origin: own.origin } },
  ]);
  return answer.value;
}
