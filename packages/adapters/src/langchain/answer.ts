import { randomUUID } from "node:crypto";
import {
  AIMessage,
  AIMessageChunk,
  type AIMessageFields,
  type ContentBlock,
  mergeUsageMetadata,
} from "@langchain/core/messages";
import { objectOf, objectsOf, RoundJoiner } from "@runledger/formats";
import { CALL_BLOCK } from "./record.ts";

// Builds the one answer that the caller gets from a call's rounds, without the calls of Read.

type ReadTool = string | undefined;
type Content = string | ContentBlock[];

function callsRead(holder: object, readTool: ReadTool): boolean {
  const { name, function: inner, functionCall } = objectOf({ ...holder });
  return readTool !== undefined && (name ?? objectOf(inner ?? functionCall).name) === readTool;
}

function isReadBlock(block: ContentBlock, readTool: ReadTool): boolean {
  return CALL_BLOCK.test(block.type) && callsRead(block, readTool);
}

/** What describes the answer as a whole. It is the last round's, except that usage is summed. */
function metadataOf(rounds: readonly AIMessage[], readTool: ReadTool): AIMessageFields {
  const { additional_kwargs: kwargs = {}, response_metadata: metadata = {} } = rounds.at(-1) ?? {};
  const { tool_calls: calls, ...others } = kwargs;
  const { output }: Record<string, unknown> = metadata;
  const isOwn = (call: object): boolean => !callsRead(call, readTool);
  const usages = rounds.flatMap(({ usage_metadata: usage }) => usage ?? []);
  return {
    additional_kwargs: { ...others, ...(calls && { tool_calls: calls.filter(isOwn) }) },
    response_metadata: { ...metadata, ...(Array.isArray(output) && { output: objectsOf(output).filter(isOwn) }) },
    usage_metadata: usages.length > 0 ? usages.reduce((sum, each) => mergeUsageMetadata(sum, each)) : undefined,
  };
}

function isAnswerText({ type, text, thought }: ContentBlock): boolean {
  return type === "text" && Boolean(text) && thought !== true;
}

function hasAnswerText(content: Content): boolean {
  return typeof content === "string" ? content !== "" : content.some(isAnswerText);
}

/** A message's `text` joins its blocks with nothing between, so they need the break too. */
function withBreak(content: Content, gap: string): Content {
  if (typeof content === "string") return gap + content;
  const first = content.find(isAnswerText);
  return content.map((block) => (block === first ? { ...block, text: `${gap}${block.text}` } : block));
}

/** The joined content with only the last round's text. What was said before would keep it from parsing as JSON. */
export function withLastText(joined: Content, rounds: readonly AIMessage[]): Content {
  if (!rounds.slice(0, -1).some(({ content }) => hasAnswerText(content))) return joined;
  const last = rounds.at(-1)?.content ?? "";
  if (typeof joined === "string") return last;
  const lastBlocks = typeof last === "string" ? [{ type: "text", text: last }] : last;
  return [...joined.filter((block) => !isAnswerText(block)), ...lastBlocks.filter(isAnswerText)];
}

/** The last round, when the caller has been shown nothing before it. */
export function wholeAnswer(last: AIMessage, rounds: readonly AIMessage[], readTool: ReadTool): AIMessage {
  const { id, name, content, tool_calls: calls = [], invalid_tool_calls: invalid } = last;
  return new AIMessage({
    ...metadataOf(rounds, readTool),
    id,
    name,
    content: typeof content === "string" ? content : content.filter((block) => !isReadBlock(block, readTool)),
    tool_calls: calls.filter((call) => call.name !== readTool),
    invalid_tool_calls: invalid?.filter((call) => call.name !== readTool),
  });
}

/** A whole answer as the only chunk of a stream. */
export function asChunk(message: AIMessage): AIMessageChunk {
  const { id, content, additional_kwargs, response_metadata, usage_metadata } = message;
  const { tool_calls: valid = [], invalid_tool_calls: invalid = [] } = message;
  const calls = [...valid.map((call) => ({ ...call, args: JSON.stringify(call.args) })), ...invalid];
  // Calls and blocks share one run of indexes.
  const first = typeof content === "string" ? 1 : content.length;
  const chunks = calls.map((call, at) => ({ id: call.id, name: call.name, args: call.args, index: first + at }));
  return new AIMessageChunk({
    id,
    content,
    additional_kwargs,
    response_metadata,
    usage_metadata,
    tool_call_chunks: chunks,
  });
}

/** Joins the rounds' chunks into those of one message. */
export class ChunkJoiner extends RoundJoiner<AIMessageChunk> {
  #id: string | undefined;
  /** The indexes of this round's calls of Read. Only a call's first chunk has its name. */
  readonly #hidden = new Set<unknown>();
  /** LangChain merges the blocks that share an index, so each round's indexes follow those before it. */
  #offset = 0;
  #nextIndex = 0;

  /** Metadata waits for `last`, because LangChain would join the values of the rounds as text. */
  push(chunk: AIMessageChunk, readTool: ReadTool): AIMessageChunk[] {
    this.#id ??= chunk.id ?? randomUUID();
    const { tool_call_chunks: calls = [] } = chunk;
    const gap = hasAnswerText(chunk.content) && this.breakBeforeText();
    const content = gap ? withBreak(chunk.content, gap) : chunk.content;
    for (const { name, index } of calls) if (name && name === readTool) this.#hidden.add(index);
    const hides = (index: unknown): boolean => index !== undefined && this.#hidden.has(index);
    const isOwnCall = (call: { name?: string; index?: number }): boolean =>
      !hides(call.index) && !callsRead(call, readTool);
    const isOwnBlock = (block: ContentBlock): boolean =>
      !isReadBlock(block, readTool) && !(block.type === "input_json_delta" && hides(block.index));
    const { reasoning_content } = chunk.additional_kwargs;
    const { model_provider, output_version } = chunk.response_metadata;
    const shown = new AIMessageChunk({
      id: this.#id,
      content: typeof content === "string" ? content : content.filter(isOwnBlock).map((block) => this.#moved(block)),
      tool_call_chunks: calls.filter(isOwnCall).map((call) => this.#moved(call)),
      tool_calls: calls.length === 0 ? chunk.tool_calls?.filter(isOwnCall) : undefined,
      additional_kwargs: reasoning_content ? { reasoning_content } : {},
      response_metadata: { ...(model_provider && { model_provider }), ...(output_version && { output_version }) },
    });
    return [shown];
  }

  override endRound(more: boolean): AIMessageChunk[] {
    this.#hidden.clear();
    this.#offset = this.#nextIndex;
    return super.endRound(more);
  }

  last(rounds: readonly AIMessage[], readTool: ReadTool): AIMessageChunk {
    const { additional_kwargs: { reasoning_content: _, ...kwargs } = {}, ...rest } = metadataOf(rounds, readTool);
    return new AIMessageChunk({ ...rest, id: this.#id, content: "", additional_kwargs: kwargs });
  }

  #moved<T extends object>(item: T): T {
    if (!("index" in item) || typeof item.index !== "number") return item;
    const index = item.index + this.#offset;
    this.#nextIndex = Math.max(this.#nextIndex, index + 1);
    return { ...item, index };
  }
}
