import type { AgentOutputItem, ModelResponse, StreamEventResponseCompleted } from "@openai/agents";
import type { JsonObject } from "@runledger/events";
import { objectOf, objectsOf } from "@runledger/formats";
import { itemsToWire } from "./items.ts";

/** What a model answered, streaming or not. */
export type Answer = ModelResponse | StreamEventResponseCompleted["response"];
type Details = Record<string, number>;

const INCOMPLETE = new Map<unknown, string>([
  ["length", "max_output_tokens"],
  ["content_filter", "content_filter"],
]);

/** Why a Chat completion, or a chunk of one, ended. */
export function finishReasonOf(completion: unknown): unknown {
  return objectsOf(objectOf(completion).choices)[0]?.finish_reason;
}

function summed(details: Details | Details[] = []): Details {
  const sums = new Map<string, number>();
  for (const [key, count] of [details].flat().flatMap((each) => Object.entries(each)))
    if (typeof count === "number") sums.set(key, (sums.get(key) ?? 0) + count);
  return Object.fromEntries(sums);
}

/** An answer as a Responses API response. */
export function responseToWire(
  answer: Answer,
  finishReason: unknown = finishReasonOf(answer.providerData),
): JsonObject {
  const { usage, output } = answer;
  const reason = INCOMPLETE.get(finishReason);
  const { model } = objectOf(answer.providerData);
  return {
    id: "id" in answer ? answer.id : answer.responseId,
    model: typeof model === "string" ? model : undefined,
    ...(reason ? { status: "incomplete", incomplete_details: { reason } } : { status: "completed" }),
    output: itemsToWire(output),
    // The SDK gives zeros where a provider reported nothing.
    ...(usage.inputTokens + usage.outputTokens > 0 && {
      usage: {
        input_tokens: usage.inputTokens,
        output_tokens: usage.outputTokens,
        input_tokens_details: summed(usage.inputTokensDetails),
        output_tokens_details: summed(usage.outputTokensDetails),
      },
    }),
  };
}

/** The one answer that the caller gets: the last round's without its calls of Read, with the usage of all rounds. */
export function answerForCaller<A extends Answer>(
  last: A,
  earlier: readonly Answer[],
  readTool: string | undefined,
): A {
  const items: AgentOutputItem[] = last.output;
  const output = items.filter((item) => item.type !== "function_call" || item.name !== readTool);
  if (earlier.length === 0) return { ...last, output };
  const all = [...earlier, last].map(({ usage }) => usage);
  const total = (key: "inputTokens" | "outputTokens" | "totalTokens"): number =>
    all.reduce((sum, usage) => sum + usage[key], 0);
  const entries = all.map((usage) => ({
    inputTokens: usage.inputTokens,
    outputTokens: usage.outputTokens,
    totalTokens: usage.totalTokens,
    inputTokensDetails: summed(usage.inputTokensDetails),
    outputTokensDetails: summed(usage.outputTokensDetails),
    endpoint: usage.requestUsageEntries?.[0]?.endpoint,
  }));
  // Assigning keeps the SDK's own Usage instance, where it gave one.
  const usage = Object.assign(last.usage, {
    requests: all.length,
    inputTokens: total("inputTokens"),
    outputTokens: total("outputTokens"),
    totalTokens: total("totalTokens"),
    inputTokensDetails: entries.map((entry) => entry.inputTokensDetails),
    outputTokensDetails: entries.map((entry) => entry.outputTokensDetails),
    requestUsageEntries: entries,
  });
  return { ...last, output, usage };
}
