import { anthropic } from "../anthropic/reply.ts";
import { gemini } from "../gemini/reply.ts";
import { openaiChat } from "../openai-chat/reply.ts";
import { openaiResponses } from "../openai-responses/reply.ts";
import type { HttpDialect } from "../routes.ts";
import type { ReplyFormat } from "./format.ts";

export { AiSdkJoiner } from "../ai-sdk/joiner.ts";
export type { Problem, ReplyFormat } from "./format.ts";
export { JoinedStream } from "./joined-stream.ts";
export { ROUND_BREAK, RoundJoiner } from "./joiner.ts";

export const REPLY_FORMATS: Record<HttpDialect, ReplyFormat> = {
  anthropic,
  gemini,
  "openai-chat": openaiChat,
  "openai-responses": openaiResponses,
};
