// A model's stream in the ai-sdk dialect. What LangChain made travels in `raw` events, so the caller sees it only when the
// session lets it.
import type { ChatModelStreamEvent } from "@langchain/core/language_models/event";
import type { AIMessage, AIMessageChunk } from "@langchain/core/messages";
import { CutStreamError, objectsOf } from "@runledger/formats";
import { relay } from "../core/relay.ts";
import { EventListener } from "./events.ts";
import { recordAnswer } from "./record.ts";

/** The kinds of model that are known to say why a stream ended. */
const GIVE_REASONS = new Set(["anthropic", "openai", "azure_openai"]);

/** LangChain takes a stream that stops early for a whole answer, and completes the arguments of its calls. */
function isCut(llmType: string, { response_metadata: metadata, additional_kwargs: more }: AIMessage): boolean {
  return GIVE_REASONS.has(llmType) && !(metadata.finish_reason || metadata.status || more.stop_reason);
}

/** What a chunk shows, from which the session tells a round of Read, and records a stream that breaks. */
function* outputOf(chunk: AIMessageChunk): Generator<object, void> {
  const { content, text, tool_call_chunks: parts = [], tool_calls: whole = [], additional_kwargs: more } = chunk;
  const calls = parts.length > 0 ? parts : whole;
  const others = objectsOf(content).filter(({ type }) => type !== "text");
  if (more.reasoning_content || (others.length > 0 && calls.length === 0)) {
    const thoughts = [more.reasoning_content, ...others.map(({ thinking, reasoning }) => thinking ?? reasoning)];
    yield { type: "reasoning-delta", id: "0", delta: thoughts.filter((each) => typeof each === "string").join("") };
  }
  if (text) yield { type: "text-delta", id: "0", delta: text };
  for (const { id, name } of calls) if (name) yield { type: "tool-input-start", id, toolName: name };
}

function* outputOfEvent(event: ChatModelStreamEvent): Generator<object, void> {
  if (event.event === "content-block-start" && event.content.type.startsWith("tool_call"))
    yield { type: "tool-input-start", id: event.content.id, toolName: event.content.name };
  if (event.event !== "content-block-delta") return;
  const { delta } = event;
  if (delta.type === "text-delta") yield { type: "text-delta", id: "0", delta: delta.text };
  if (delta.type === "reasoning-delta") yield { type: "reasoning-delta", id: "0", delta: delta.reasoning };
}

type Done = (message: AIMessage) => void;

function finish(llmType: string, whole: AIMessage, done: Done): object {
  if (isCut(llmType, whole)) throw new CutStreamError();
  done(whole);
  return { type: "finish", ...recordAnswer(whole) };
}

/** A model's chunks. `done` gets them as one message. */
export async function* streamOfChunks(
  llmType: string,
  chunks: AsyncIterable<AIMessageChunk>,
  done: Done,
): AsyncGenerator<object, void> {
  let whole: AIMessageChunk | undefined;
  for await (const chunk of chunks) {
    whole = whole?.concat(chunk) ?? chunk;
    yield* outputOf(chunk);
    yield { type: "raw", rawValue: chunk };
  }
  if (whole) yield finish(llmType, whole, done);
}

/** A model's events, which it gives to the listener that it is invoked with. */
export async function* streamOfEvents(
  llmType: string,
  invoke: (listener: EventListener) => Promise<AIMessage>,
  done: Done,
): AsyncGenerator<object, void> {
  const whole = yield* relay<object, AIMessage>((emit) =>
    invoke(
      new EventListener((event) => {
        for (const each of [...outputOfEvent(event), { type: "raw", rawValue: event }]) emit(each);
      }),
    ),
  );
  yield finish(llmType, whole, done);
}
