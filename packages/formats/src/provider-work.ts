// What an answer shows of work that the provider did for itself, which makes its token count differ from the prompt.
import type { JsonObject, Native, NewPart, Part } from "@runledger/events";
import { serverToolHalf } from "./anthropic/server-tools.ts";
import { fieldsUnder, objectOf, objectsOf } from "./json.ts";

/** An answer as it was parsed, or as it is stored. */
export interface Answer {
  content: readonly (Part | NewPart)[];
  native?: Native;
}

/** How many passes over the prompt an answer's count of input tokens adds up. */
export interface Passes {
  least: number;
  most: number;
}

/** `undefined` unless the provider ran tools of its own, after each of which the model reads its prompt again. */
export function passesOf({ content, native }: Answer): Passes | undefined {
  const fields = native?.fields ?? {};
  const blocks = content.flatMap(blocksOf);
  const halves = blocks.map((block) => serverToolHalf(block)?.tool);
  // Anthropic adds up every pass. Calls that stand together were made in one.
  const rounds = halves.filter((half, at) => half === "result" && halves[at + 1] !== "result").length;
  const calls = content.filter((part) => part.type === "opaque" && part.tool === "call").length;
  const runs = rounds || Math.max(calls, blocks.filter(isHostedCall).length, runsReported(fields));
  if (runs === 0) return undefined;
  // Where the passes are listed, the usage is that of the last.
  if (objectsOf(fieldsUnder(fields, "usage").iterations).length > 0) return { least: 1, most: 1 };
  return { least: rounds + 1, most: runs + 1 };
}

/** Whether the provider has summarised the history, so that it reads nothing before this part. */
export function isCompaction(part: Part | NewPart): boolean {
  const own = ownFields(part);
  const wrapped = Object.values(fieldsUnder(own, "providerOptions")).map(objectOf);
  return [...blocksOf(part), ...wrapped].some(({ type }) => type === "compaction");
}

/** Whether the provider cleared or summarised part of the prompt before it answered, as its caller had asked. */
export function editedPrompt({ content, native }: Answer): boolean {
  const fields = native?.fields ?? {};
  const { contextManagement } = fieldsUnder(fieldsUnder(fields, "providerMetadata"), "anthropic");
  const { applied_edits, appliedEdits } = objectOf(fields.context_management ?? contextManagement);
  return objectsOf(applied_edits ?? appliedEdits).length > 0 || content.some(isCompaction);
}

function ownFields(part: Part | NewPart): JsonObject {
  return part.type === "opaque" ? objectOf(part.data) : (part.native?.fields ?? {});
}

/** The provider's own blocks behind a part. LangChain's travel among its options. */
function blocksOf(part: Part | NewPart): JsonObject[] {
  const own = ownFields(part);
  const { block, state } = fieldsUnder(fieldsUnder(own, "providerOptions"), "langchain");
  const items = objectsOf(fieldsUnder(objectOf(state), "metadata").output);
  return part.type === "opaque" ? [objectOf(block ?? own), ...items] : items;
}

function isHostedCall({ type, call_id, executableCode, toolCall }: JsonObject): boolean {
  return Boolean(executableCode ?? toolCall) || (String(type).endsWith("_call") && typeof call_id !== "string");
}

/** The runs that only a response's envelope tells of: in the usage of Anthropic and of routers, or Gemini's grounding. */
function runsReported(fields: JsonObject): number {
  const usage = objectOf(fields.usage ?? fieldsUnder(fields, "response").usage);
  const requests = Object.values(fieldsUnder(usage, "server_tool_use")).map((each) => Number(each) || 0);
  const { webSearchQueries } = objectOf(objectsOf(fields.candidates)[0]?.groundingMetadata);
  return Math.max(
    requests.reduce((total, each) => total + each, 0),
    Array.isArray(webSearchQueries) ? webSearchQueries.length : 0,
    fieldsUnder(fields, "usageMetadata").toolUsePromptTokenCount ? 1 : 0,
  );
}
