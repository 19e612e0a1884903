import type { AgentOutputItem, ModelResponse, StreamEventResponseCompleted } from "@openai/agents";
import type { JsonObject } from "@runledger/events";
import { objectOf, objectsOf, REPLY_FORMATS } from "@runledger/formats";
import type { Forwarded } from "@runledger/requests";
import { sumCounts } from "../core/json.ts";
import type { Backend } from "./backend.ts";
import { itemsFromWire, itemsToWire } from "./items.ts";

/** What a model answered, streaming or not. */
type Answer = ModelResponse | StreamEventResponseCompleted["response"];
type Details = Record<string, number>;

const INCOMPLETE = new Map<unknown, string>([
  ["length", "max_output_tokens"],
  ["content_filter", "content_filter"],
]);

/** Why a Chat completion, or a chunk of one, ended. */
export function finishReasonOf(completion: unknown): unknown {
  return objectsOf(objectOf(completion).choices)[0]?.finish_reason;
}

/** An answer as a Responses API response. */
export function responseToWire(
  answer: Answer,
  backend: Backend,
  finishReason: unknown = finishReasonOf(answer.providerData),
): JsonObject {
  const { usage, output } = answer;
  const reason = INCOMPLETE.get(finishReason);
  const { model } = objectOf(answer.providerData);
  return {
    id: "id" in answer ? answer.id : answer.responseId,
    model: typeof model === "string" ? model : undefined,
    ...(reason ? { status: "incomplete", incomplete_details: { reason } } : { status: "completed" }),
    output: itemsToWire(output, backend),
    // The SDK gives zeros where a provider reported nothing.
    ...(usage.inputTokens + usage.outputTokens > 0 && {
      usage: {
        input_tokens: usage.inputTokens,
        output_tokens: usage.outputTokens,
        input_tokens_details: sumCounts(usage.inputTokensDetails),
        output_tokens_details: sumCounts(usage.outputTokensDetails),
      },
    }),
  };
}

/** The usage of a call's rounds, as the SDK counts it. */
function usageOf(responses: readonly unknown[], endpoint?: string): Omit<ModelResponse["usage"], "add"> {
  const entries = responses.map((response) => {
    const usage = objectOf(objectOf(response).usage);
    const [inputTokens, outputTokens] = [Number(usage.input_tokens ?? 0), Number(usage.output_tokens ?? 0)];
    return {
      inputTokens,
      outputTokens,
      totalTokens: inputTokens + outputTokens,
      inputTokensDetails: objectOf(usage.input_tokens_details) as Details,
      outputTokensDetails: objectOf(usage.output_tokens_details) as Details,
      endpoint,
    };
  });
  const total = (key: "inputTokens" | "outputTokens" | "totalTokens"): number =>
    entries.reduce((sum, entry) => sum + entry[key], 0);
  return {
    requests: entries.length,
    inputTokens: total("inputTokens"),
    outputTokens: total("outputTokens"),
    totalTokens: total("totalTokens"),
    inputTokensDetails: entries.map((entry) => entry.inputTokensDetails),
    outputTokensDetails: entries.map((entry) => entry.outputTokensDetails),
    requestUsageEntries: entries,
  };
}

/** A recorded response as a model's answer. Its usage is plain data, since the SDK's class cannot be imported. */
export function responseFromWire(response: unknown): ModelResponse {
  const { id, output } = objectOf(response);
  return {
    responseId: String(id),
    output: itemsFromWire(objectsOf(output)) as AgentOutputItem[],
    usage: usageOf([response]) as ModelResponse["usage"],
  };
}

/** The one answer that the caller gets: the last round's without its calls of Read, with the usage of all rounds. */
export function answerForCaller<A extends Answer>(last: A, { rounds, readTool, seq, thread }: Forwarded): A {
  const items: AgentOutputItem[] = last.output;
  const own = items.filter((item) => item.type !== "function_call" || item.name !== readTool);
  const ids = new Set<unknown>(own.map((item) => item.type === "function_call" && item.callId));
  const responses = rounds.map(({ response }) => response);
  const endpoint = last.usage.requestUsageEntries?.[0]?.endpoint;
  const raw = objectOf(last.providerData);
  return {
    ...last,
    output: own.map((item) => withOnlyCalls(item, ids)),
    // Assigning keeps the SDK's own Usage instance, where it gave one.
    usage: rounds.length > 1 ? Object.assign(last.usage, usageOf(responses, endpoint)) : last.usage,
    providerData: { ...(own.length < items.length ? withoutRead(raw, readTool) : raw), runledger: { seq, thread } },
  };
}

/** The Chat model repeats an answer's calls in its text's `providerData`, and sends them back from there. */
function withOnlyCalls(item: AgentOutputItem, ids: ReadonlySet<unknown>): AgentOutputItem {
  if (!("role" in item) || item.role !== "assistant" || !Array.isArray(item.content)) return item;
  const content = item.content.map((part) => {
    const calls = objectsOf(part.providerData?.tool_calls);
    const kept = calls.filter(({ id, type }) => type !== "function" || ids.has(id));
    return kept.length < calls.length ? { ...part, providerData: { ...part.providerData, tool_calls: kept } } : part;
  });
  return { ...item, content };
}

/** A provider's own response or completion without its calls of Read. */
export function withoutRead(raw: JsonObject, readTool: string | undefined): JsonObject {
  if (Array.isArray(raw.choices)) return REPLY_FORMATS["openai-chat"].withoutRead(raw, readTool);
  const { output } = REPLY_FORMATS["openai-responses"].withoutRead(raw, readTool);
  return output === raw.output ? raw : { ...raw, output };
}
