import { type Dialect, isJsonObject, type Json, type JsonObject } from "@runledger/events";
import { parseMessage } from "../dialects.ts";
import { mergeAssistantItems } from "../openai-responses/parse.ts";
import type { ParsedMessage } from "../parsed.ts";
import { malformed } from "../parsing/fields.ts";
import { layoutOf } from "./layouts.ts";

/**
 * The items of a caller's history that belong together, as they came: one item, which may hold several results, or the
 * run of items that is one answer.
 */
export type Unit = readonly Json[];

const parsed = new WeakMap<Unit, ParsedMessage[]>();

/** In a dialect where a run of items is one answer, whether this is part of one. */
function isAnswerItem(dialect: Dialect, item: JsonObject): boolean {
  // Google's chat keeps each chunk of a streamed answer as an item of its own.
  if (dialect === "gemini") return item.role === "model";
  if (dialect !== "openai-responses" || item.type === "agent_message") return false;
  return (item.role ?? parseMessage(dialect, item, "input")[0]?.role) === "assistant";
}

/** A history as units. Some APIs take a lone text or item in the place of a list. */
export function unitsOf(dialect: Dialect, history: Json | undefined, path: string): Unit[] {
  if (history === undefined || history === null) throw malformed(path, "an array of messages is required");
  const units: Json[][] = [];
  let answer: Json[] | undefined;
  for (const item of Array.isArray(history) ? history : [history]) {
    const isAnswer = isJsonObject(item) && isAnswerItem(dialect, item);
    if (isAnswer && answer) answer.push(item);
    else units.push([item]);
    answer = isAnswer ? units.at(-1) : undefined;
  }
  return units;
}

/** An item in the form that a list takes. */
export function asItem(item: Json): Json {
  return typeof item === "string" ? { role: "user", content: item } : item;
}

/** The messages that a unit holds, in neutral terms. `path` names it in errors. */
export function messagesOfUnit(dialect: Dialect, unit: Unit, path = "history"): ParsedMessage[] {
  const known = parsed.get(unit);
  if (known) return known;
  const each = unit.flatMap((item) => parseMessage(dialect, asItem(item), path));
  const messages = unit.length > 1 ? mergeAssistantItems(each) : each;
  parsed.set(unit, messages);
  return messages;
}

/** The blocks of an item. A lone one stands for a list. */
export function blocksOf(dialect: Dialect, item: JsonObject): JsonObject[] {
  return [item[layoutOf(dialect).contentKey] ?? []].flat().filter(isJsonObject);
}
