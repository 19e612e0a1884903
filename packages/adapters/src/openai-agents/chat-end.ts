// The SDK's Chat model gives its answer only when the connection closes cleanly, and keeps its client out of reach.
import type { StreamEvent } from "@openai/agents";
import { untilWhole } from "@runledger/agent";
import { objectOf, objectsOf } from "@runledger/formats";
import { field } from "../core/json.ts";
import { StreamWatch } from "../core/watch.ts";

/** A model's events. If a whole Chat completion is followed by a reset or by silence, they still end in its answer. */
export async function* withChatEnd(events: AsyncIterable<StreamEvent>): AsyncGenerator<StreamEvent, void> {
  const watch = new StreamWatch("openai-chat");
  let isDone = false;
  let refusal: unknown;
  async function* heard(): AsyncGenerator<StreamEvent, void> {
    try {
      yield* events;
    } catch (error) {
      // This is the SDK's verdict on the answer, and no fault of the connection.
      if (field(error, "name") === "ModelBehaviorError") refusal = error;
      throw error;
    }
  }
  for await (const event of untilWhole(heard(), watch.progress)) {
    if (event.type === "model" && Array.isArray(field(event.event, "choices"))) watch.push(event.event);
    isDone ||= event.type === "response_done";
    yield event;
  }
  if (refusal) throw refusal;
  if (!isDone && watch.isWhole) yield doneEvent(watch.response());
}

/** The event that the SDK makes of a completion. */
function doneEvent(completion: unknown): StreamEvent {
  const { id, choices, usage: counted } = objectOf(completion);
  const {
    content: text,
    annotations = [],
    refusal,
    reasoning,
    audio,
    tool_calls,
  } = objectOf(objectsOf(choices)[0]?.message);
  const { data, ...providerData } = objectOf(audio);
  const said = [
    ...(text ? [{ type: "output_text", text, providerData: { annotations } }] : []),
    ...(refusal ? [{ type: "refusal", refusal }] : []),
  ];
  const content = said.length === 0 && data ? [{ type: "audio", audio: data, providerData }] : said;
  const output = [
    ...(reasoning
      ? [{ type: "reasoning", content: [], rawContent: [{ type: "reasoning_text", text: reasoning }] }]
      : []),
    ...(content.length > 0 ? [{ type: "message", id, role: "assistant", status: "completed", content }] : []),
    ...objectsOf(tool_calls)
      .filter(({ type }) => type !== "custom")
      .map((call) => {
        const { name, arguments: written } = objectOf(call.function);
        return { type: "function_call", id, callId: call.id ?? "", name, arguments: written };
      }),
  ];
  const counts = objectOf(counted);
  const usage = {
    inputTokens: counts.prompt_tokens ?? 0,
    outputTokens: counts.completion_tokens ?? 0,
    totalTokens: counts.total_tokens ?? 0,
    inputTokensDetails: { cached_tokens: objectOf(counts.prompt_tokens_details).cached_tokens ?? 0 },
    outputTokensDetails: { reasoning_tokens: objectOf(counts.completion_tokens_details).reasoning_tokens ?? 0 },
  };
  return { type: "response_done", response: { id, usage, output } } as StreamEvent;
}
