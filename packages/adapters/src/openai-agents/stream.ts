import type { StreamEvent } from "@openai/agents";
import type { JsonObject } from "@runledger/events";
import { CutStreamError, objectOf, objectsOf } from "@runledger/formats";
import type { Backend } from "./backend.ts";
import { finishReasonOf, responseToWire } from "./response.ts";

// Translates the SDK's events into minimal Responses events for the ledger, which needs only the text and calls so far,
// whether an event is output, and the final answer. The caller gets the original events.

const originals = new WeakMap<object, StreamEvent>();

/** The SDK's event behind one that `eventsToWire` yielded. */
export function originalOf(wire: unknown): StreamEvent | undefined {
  return originals.get(objectOf(wire));
}

export async function* eventsToWire(
  events: AsyncIterable<StreamEvent>,
  backend: Backend,
): AsyncGenerator<JsonObject, void> {
  const messages = new Set<string>();
  let isChat = false;
  let finishReason: unknown;
  for await (const event of events) {
    let wire: JsonObject = { type: "preamble" };
    if (event.type === "output_text_delta") {
      const output_index = event.itemId ?? "";
      if (!messages.has(output_index))
        yield {
          type: "response.output_item.added",
          output_index,
          item: { type: "message", role: "assistant", content: [] },
        };
      messages.add(output_index);
      wire = { type: "response.output_text.delta", output_index, delta: event.delta };
    } else if (event.type === "response_done") {
      // The Chat model takes a stream that stops early for a whole answer.
      if (isChat && !finishReason) throw new CutStreamError();
      wire = { type: "response.completed", response: responseToWire(event.response, backend, finishReason) };
    } else if (event.type === "model") {
      const raw = objectOf(event.event);
      isChat ||= Array.isArray(raw.choices);
      finishReason = finishReasonOf(raw) ?? finishReason;
      // The error that the SDK throws next leaves out the provider's words, which recovery depends on.
      if (/^(error|response\.(failed|error))$/.test(String(raw.type)) || isOfCall(raw)) wire = { ...raw };
      else if (isOutput(raw)) wire = { type: "response.other.delta" };
      yield* callEvents(raw);
    }
    originals.set(wire, event);
    yield wire;
  }
}

/** Whether a Responses event belongs to a call that the application answers. */
function isOfCall({ type, item }: JsonObject): boolean {
  return /^response\.function_call_arguments\./.test(String(type)) || typeof objectOf(item).call_id === "string";
}

/** What a chunk of a Chat completion adds to its calls. */
function callEvents({ choices }: JsonObject): JsonObject[] {
  const calls = objectsOf(objectOf(objectsOf(choices)[0]?.delta).tool_calls);
  return calls.flatMap(({ index = 0, id, function: called }) => {
    const { name, arguments: delta } = objectOf(called);
    const item = { type: "function_call", call_id: id ?? "", name, arguments: "" };
    return [
      ...(name ? [{ type: "response.output_item.added", output_index: index, item }] : []),
      ...(delta ? [{ type: "response.function_call_arguments.delta", output_index: index, delta }] : []),
    ];
  });
}

function isOutput({ type, choices }: JsonObject): boolean {
  if (typeof type === "string") return /[.-]delta$|^response\.output_item\.done$|_call\.\w+$/.test(type);
  return objectsOf(choices).some(({ delta }) =>
    Object.entries(objectOf(delta)).some(([key, value]) => key !== "role" && (Array.isArray(value) ? value[0] : value)),
  );
}
