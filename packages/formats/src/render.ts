import type { Dialect } from "@runledger/events";
import type { AiSdkBody } from "./ai-sdk/body.ts";
import { render as renderAiSdk } from "./ai-sdk/render.ts";
import { type AnthropicBody, render as renderAnthropic } from "./anthropic/render.ts";
import type { GeminiBody } from "./gemini/body.ts";
import { render as renderGemini } from "./gemini/render.ts";
import { lookUp } from "./look-up.ts";
import { type OpenAIChatBody, render as renderOpenAIChat } from "./openai-chat/render.ts";
import type { OpenAIResponsesBody } from "./openai-responses/body.ts";
import { render as renderOpenAIResponses } from "./openai-responses/render.ts";
import type { Prompt } from "./prompt.ts";
import { withinLimits } from "./repair/limits.ts";
import { dropCacheMarkers } from "./repair/markers.ts";
import type { RenderTarget } from "./target.ts";

/** The request body of each dialect. */
export interface Bodies {
  anthropic: AnthropicBody;
  "openai-chat": OpenAIChatBody;
  "openai-responses": OpenAIResponsesBody;
  gemini: GeminiBody;
  "ai-sdk": AiSdkBody;
}

const RENDERERS: { [D in Dialect]: (prompt: Prompt, target: RenderTarget) => Bodies[D] } = {
  anthropic: renderAnthropic,
  "openai-chat": renderOpenAIChat,
  "openai-responses": renderOpenAIResponses,
  gemini: renderGemini,
  "ai-sdk": renderAiSdk,
};

/**
 * Renders any prompt as a valid request. The body shares no object with the prompt or with another body. No repair
 * looks past the next answer, so appending to a prompt leaves its earlier blocks unchanged, apart from cache markers
 * and a user turn added at the end.
 */
export function render<D extends Dialect>(dialect: D, prompt: Prompt, target: RenderTarget): Bodies[D] {
  const renderer = lookUp(RENDERERS, dialect, "render");
  const body = renderer(withinLimits(prompt, target), target);
  if (target.fragment) dropCacheMarkers("input" in body ? body.input : "messages" in body && body.messages);
  return body;
}
