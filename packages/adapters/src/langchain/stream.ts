import type { AIMessageChunk } from "@langchain/core/messages";
import { CutStreamError } from "@runledger/formats";
import { recordAnswer } from "./record.ts";

/** The kinds of model that are known to say why a stream ended. */
const GIVE_REASONS = new Set(["anthropic", "openai", "azure_openai"]);

/** LangChain takes a stream that stops early for a whole answer, and completes the arguments of its calls. */
function isCut(llmType: string, { response_metadata: metadata, additional_kwargs: more }: AIMessageChunk): boolean {
  return GIVE_REASONS.has(llmType) && !(metadata.finish_reason || metadata.status || more.stop_reason);
}

function hasOutput({ content, tool_call_chunks: calls = [], additional_kwargs: more }: AIMessageChunk): boolean {
  return content.length > 0 || calls.length > 0 || Boolean(more.reasoning_content);
}

/**
 * A model's chunks as the ai-sdk dialect's stream. Text goes as it comes, so that the session can record what was shown
 * of a stream that breaks, and other parts go once they are whole. `done` gets the chunks as one message.
 */
export async function* eventsOf(
  llmType: string,
  chunks: AsyncIterable<AIMessageChunk>,
  show: (chunk: AIMessageChunk) => Promise<void>,
  done: (message: AIMessageChunk) => void,
): AsyncGenerator<object, void> {
  // Until there is output, the request can be repeated without the caller knowing.
  const held: AIMessageChunk[] = [];
  let shown = false;
  let whole: AIMessageChunk | undefined;
  let blocks = 0;
  let sentParts = 0;
  try {
    for await (const chunk of chunks) {
      whole = whole?.concat(chunk) ?? chunk;
      const count = typeof whole.content === "string" ? 1 : whole.content.length;
      if (chunk.text && count !== blocks) {
        blocks = count;
        const { content } = recordAnswer(whole);
        const position = content.findLastIndex(({ type }) => type === "text");
        yield* content.slice(sentParts, position);
        sentParts = position + 1;
      }
      if (chunk.text) yield { type: "text-delta", id: String(sentParts - 1), delta: chunk.text };
      held.push(chunk);
      shown ||= hasOutput(chunk);
      if (shown) for (const each of held.splice(0)) await show(each);
    }
    if (whole && isCut(llmType, whole)) throw new CutStreamError();
  } catch (error) {
    // Thinking or part of a call has been shown, which also rules out another request.
    if (shown && sentParts === 0) yield { type: "text", text: "" };
    throw error;
  }
  if (!whole) return;
  done(whole);
  const { content, ...finish } = recordAnswer(whole);
  for (const [position, part] of content.entries()) {
    if (position >= sentParts) yield part;
    else if (part.type === "text")
      yield { type: "text-end", id: String(position), providerMetadata: part.providerMetadata };
  }
  yield { type: "finish", ...finish };
}
