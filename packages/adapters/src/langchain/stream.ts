// A model's stream in the ai-sdk dialect. LangChain's own chunks travel inside `raw` parts, so that the session can
// hold them back or hide them with their round.
import type { ChatModelStreamEvent } from "@langchain/core/language_models/event";
import type { AIMessage, AIMessageChunk } from "@langchain/core/messages";
import { untilWhole } from "@runledger/agent";
import { objectsOf, type StreamProgress } from "@runledger/formats";
import { relay } from "../core/relay.ts";
import { givesReason, type StreamEnd } from "./ending.ts";
import { EventListener } from "./events.ts";
import { recordAnswer } from "./record.ts";

/** A chunk's output as stream parts. The session needs them to spot calls of Read, and to record a broken stream. */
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

function finish(whole: AIMessage, done: Done): object {
  done(whole);
  return { type: "finish", ...recordAnswer(whole) };
}

/** A model's chunks. `done` gets them as one message. */
export async function* streamOfChunks(
  streamEnd: StreamEnd,
  chunks: AsyncIterable<AIMessageChunk>,
  done: Done,
): AsyncGenerator<object, void> {
  let whole: AIMessageChunk | undefined;
  const progress: StreamProgress = { stage: "open", steps: 0 };
  for await (const chunk of untilWhole(chunks, () => progress)) {
    whole = whole?.concat(chunk) ?? chunk;
    // A stream that is watched ends by itself, and the model may hold its usage back until then.
    if (!streamEnd.isWatched && givesReason(chunk)) progress.stage = "whole";
    for (const output of outputOf(chunk)) {
      progress.steps++;
      yield output;
    }
    yield { type: "raw", rawValue: chunk };
  }
  if (!whole) return;
  streamEnd.check(whole, "chunks");
  yield finish(whole, done);
}

/** A model's events, which it gives to the listener that it is invoked with. */
export async function* streamOfEvents(
  streamEnd: StreamEnd,
  invoke: (listener: EventListener) => Promise<AIMessage>,
  done: Done,
): AsyncGenerator<object, void> {
  let hasReason = false;
  const whole = yield* relay<object, AIMessage>((emit) =>
    invoke(
      new EventListener((event) => {
        hasReason ||= event.event === "message-finish" && Boolean(event.reason);
        for (const each of [...outputOfEvent(event), { type: "raw", rawValue: event }]) emit(each);
      }),
    ),
  );
  streamEnd.check(whole, "events", hasReason);
  yield finish(whole, done);
}
