import { asBuffer, callsOf, type Dialect, type JsonObject, type Payload, partsOf } from "@runledger/events";
import { playback as aiSdk } from "./ai-sdk/recorded.ts";
import { playback as anthropic } from "./anthropic/recorded.ts";
import { playback as gemini } from "./gemini/recorded.ts";
import { lookUp } from "./look-up.ts";
import { playback as openaiChat } from "./openai-chat/recorded.ts";
import { playback as openaiResponses } from "./openai-responses/recorded.ts";
import type { Playback, StreamOutput } from "./parsing/recorded.ts";
import { nativeFields } from "./repair/native.ts";

const PLAYBACKS: Record<Dialect, Playback> = {
  anthropic,
  "openai-chat": openaiChat,
  "openai-responses": openaiResponses,
  gemini,
  "ai-sdk": aiSdk,
};

/** The whole response that a stored answer was parsed from, or the nearest valid one if it came from elsewhere. */
export function recordedResponse(
  dialect: Dialect,
  answer: Payload<"model.responded">,
  media: (digest: string) => Uint8Array,
  request?: JsonObject,
): JsonObject {
  const { inputTokens = 0, outputTokens = 0, cacheReadTokens = 0, cacheWriteTokens = 0 } = answer.usage ?? {};
  return lookUp(PLAYBACKS, dialect, "give a recorded answer in").response({
    parts: partsOf(answer.content),
    fields: nativeFields(dialect, answer),
    usage: { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens },
    stopReason: answer.stopReason ?? (callsOf(answer.content).length > 0 ? "calls" : "end"),
    model: answer.servedBy ?? answer.origin?.model ?? "unknown",
    request,
    madeId: (prefix, index) => `${prefix}_recorded_${answer.request ?? 0}${index === undefined ? "" : `_${index}`}`,
    base64: ({ digest }) => asBuffer(media(digest)).toString("base64"),
  });
}

/** The events of a stream that the dialect's official client puts together into `response`. */
export function recordedEvents(dialect: Dialect, response: JsonObject): JsonObject[] {
  return lookUp(PLAYBACKS, dialect, "stream a recorded answer in").events(response);
}

/** What one event of a stream adds to the answer. It never throws for an event that it cannot read. */
export function outputOf(dialect: Dialect, event: unknown): StreamOutput {
  // A client library may have built the event from a class of its own.
  return lookUp(PLAYBACKS, dialect, "read a stream in").output(Object(event) as JsonObject);
}
