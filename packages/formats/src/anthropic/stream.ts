import { isJsonObject, type JsonObject } from "@runledger/events";
import { fieldsUnder, parseJson } from "../json.ts";
import { malformed, objectAt } from "../parsing/fields.ts";
import { type Assembly, append, listUnder, type StreamEventKind, textIn, update } from "../parsing/stream.ts";

interface Block {
  fields: JsonObject;
  /** The text of a call's input. */
  written: string;
  stopped: boolean;
}

export class AnthropicAssembly implements Assembly {
  complete = false;
  readonly #message: JsonObject = { type: "message", role: "assistant", stop_reason: null };
  readonly #blocks = new Map<unknown, Block>();

  push(event: JsonObject): StreamEventKind {
    switch (event.type) {
      case "message_start":
        update(this.#message, fieldsUnder(event, "message"));
        return "preamble";
      case "content_block_start": {
        const fields = objectAt(event.content_block, "content_block_start.content_block");
        this.#blocks.set(event.index, { fields, written: "", stopped: false });
        return (fields.type === "text" || fields.type === "thinking") && !fields[fields.type] ? "preamble" : "output";
      }
      case "content_block_delta":
        applyDelta(this.#blockOf(event), fieldsUnder(event, "delta"));
        return "output";
      case "content_block_stop":
        this.#blockOf(event).stopped = true;
        // An incomplete block is withdrawn, and the next block takes its index.
        if (event.incomplete) this.#blocks.delete(event.index);
        return "output";
      case "message_delta": {
        const { type: _, delta: _delta, usage, ...rest } = event;
        update(this.#message, { ...rest, ...fieldsUnder(event, "delta") });
        if (isJsonObject(usage)) {
          // The counts are cumulative.
          const total = fieldsUnder(this.#message, "usage");
          update(total, usage);
          this.#message.usage = total;
        }
        return "end";
      }
      case "message_stop":
        this.complete = true;
        return "end";
      default:
        return "preamble";
    }
  }

  response(): JsonObject {
    const opening = Array.isArray(this.#message.content) ? this.#message.content : [];
    return { ...this.#message, content: [...opening, ...Array.from(this.#blocks.values(), finished)] };
  }

  #blockOf(event: JsonObject): Block {
    const block = this.#blocks.get(event.index);
    if (!block) throw malformed(`${textIn(event.type)}.index`, "no block has started at this index");
    return block;
  }
}

function applyDelta(block: Block, { type, ...delta }: JsonObject): void {
  const { fields } = block;
  if (type === "text_delta") append(fields, "text", delta.text);
  else if (type === "thinking_delta") append(fields, "thinking", delta.thinking);
  else if (type === "input_json_delta") block.written += textIn(delta.partial_json);
  else if (type === "citations_delta") listUnder(fields, "citations").push(delta.citation ?? null);
  else if (type === "signature_delta") update(fields, delta);
  // It holds the block's final value, in which null content marks a failed compaction.
  else if (type === "compaction_delta") block.fields = { ...fields, ...delta };
}

function finished({ fields, written, stopped }: Block): JsonObject {
  if (fields.type === "thinking" && !fields.signature) return { ...fields, signature: undefined };
  // A summary that was cut must not stand in for the history. Null content marks a failed compaction.
  if (fields.type === "compaction" && !stopped) return { type: fields.type, content: null };
  if (fields.input === undefined && !written) return fields;
  // A call with no arguments has no deltas, and neither has one whose input came whole.
  if (!written && (stopped || Object.keys(fieldsUnder(fields, "input")).length > 0)) return fields;
  const input = parseJson(written);
  return { ...fields, input: isJsonObject(input) ? input : written };
}
