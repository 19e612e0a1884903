// Context edits on a caller's own items. Each changes what it names, and leaves every other object as it is.
import type { CallPart, ContentPart, Dialect, Json, JsonObject } from "@runledger/events";
import { objectOf, objectsOf } from "../json.ts";
import type { AssistantMessage, Message, Prompt, ToolResult } from "../prompt.ts";
import { render } from "../render.ts";
import type { RenderTarget } from "../target.ts";
import { historyKeyOf, type Layout, layoutOf } from "./layouts.ts";
import { asItem, blocksOf, messagesOfUnit, type Unit } from "./units.ts";

/** What becomes of one message of a unit: it stays, it goes, or it says something else. */
export type MessageEdit = "keep" | "drop" | Pick<ToolResult, "content" | "outcome" | "native">;

const ANY_CALL: CallPart = { type: "call", id: "call", name: "tool", arguments: "{}" };

/** Renders messages of ours, and patches a caller's, for one provider. */
export class Patcher {
  readonly dialect: Dialect;
  readonly layout: Layout;
  readonly #target: RenderTarget;

  constructor(dialect: Dialect, target: RenderTarget) {
    this.dialect = dialect;
    this.layout = layoutOf(dialect);
    this.#target = target;
  }

  /** A body that holds nothing but these parts of a prompt. */
  fragment(prompt: Partial<Prompt>, keepCallIds = false): JsonObject {
    const target = { ...this.#target, fragment: { keepCallIds } };
    return objectOf(render(this.dialect, { system: [], tools: [], messages: [], ...prompt }, target));
  }

  items(
    messages: readonly Message[],
    { state, keepCallIds }: Pick<Prompt, "state"> & { keepCallIds?: boolean } = {},
  ): JsonObject[] {
    const body = this.fragment({ messages, state }, keepCallIds);
    return objectsOf(body[historyKeyOf(this.dialect, body)]);
  }

  /** An answer's items, and apart from them the result of each of its calls: a block or an item. */
  step(message: AssistantMessage): { answer: JsonObject[]; results: JsonObject[]; holder?: JsonObject } {
    const { isResult, resultsAreBlocks } = this.layout;
    const items = this.items([message], { keepCallIds: true });
    const resultsIn = (item: JsonObject): JsonObject[] =>
      (resultsAreBlocks ? blocksOf(this.dialect, item) : [item]).filter(isResult);
    // A provider's own results are blocks of the answer, so the search starts from the end.
    const last = message.results.length === 0 ? -1 : items.findLastIndex((item) => resultsIn(item).length > 0);
    if (last === -1) return { answer: items, results: [] };
    const first = resultsAreBlocks ? last : items.findIndex(isResult);
    return { answer: items.slice(0, first), results: items.slice(first).flatMap(resultsIn), holder: items[first] };
  }

  /** Applies an edit to each message of a unit that is not an answer. The result is empty if all are dropped. */
  edit(unit: Unit, edits: readonly MessageEdit[]): Json[] {
    if (edits.every((edit) => edit === "keep")) return [...unit];
    if (edits.every((edit) => edit === "drop")) return [];
    const { contentKey, isResult, resultsAreBlocks } = this.layout;
    const item = objectOf(asItem(unit[0] ?? null));
    const messages = messagesOfUnit(this.dialect, unit);
    if (!resultsAreBlocks || !messages.some(({ role }) => role === "tool")) {
      const [edit] = edits;
      if (typeof edit !== "object") return [...unit];
      if (isResult(item)) return [this.#withOutput(item, edit)];
      const [rendered = {}] = this.items([{ role: "user", content: edit.content }]);
      // An item of its own kind, such as a message between agents, has no place for plain content.
      return [
        item[contentKey] === undefined || (item.type ?? "message") !== "message"
          ? rendered
          : { ...item, [contentKey]: rendered[contentKey] },
      ];
    }
    const results = edits.filter((_, at) => messages[at]?.role === "tool");
    const other = edits.find((_, at) => messages[at]?.role !== "tool") ?? "keep";
    const blocks = blocksOf(this.dialect, item).flatMap((block): JsonObject[] => {
      const edit = isResult(block) ? (results.shift() ?? "keep") : other === "keep" ? other : "drop";
      return edit === "keep" ? [block] : edit === "drop" ? [] : [this.#withOutput(block, edit)];
    });
    return [{ ...item, [contentKey]: [...blocks, ...(typeof other === "object" ? this.#blocks(other.content) : [])] }];
  }

  #blocks(content: readonly ContentPart[]): JsonObject[] {
    return this.items([{ role: "user", content }]).flatMap((item) => {
      const said = item[this.layout.contentKey];
      return typeof said === "string" ? [{ type: "text", text: said }] : blocksOf(this.dialect, item);
    });
  }

  #withOutput(result: JsonObject, edit: ToolResult): JsonObject {
    const [rendered = {}] = this.step({ role: "assistant", content: [ANY_CALL], results: [edit] }).results;
    return this.layout.withOutput(result, rendered);
  }

  /** An answer without its reasoning, in the dialects where that can be bound to what precedes it. */
  withoutReasoning(unit: Unit): Json[] {
    return unit.flatMap((each): Json[] => {
      const item = objectOf(each);
      const blocks = blocksOf(this.dialect, item);
      const rest = blocks.filter(
        ({ type }) => type !== "thinking" && type !== "redacted_thinking" && type !== "reasoning",
      );
      if (rest.length === blocks.length) return [each];
      return rest.length > 0 ? [{ ...item, [this.layout.contentKey]: rest }] : [];
    });
  }
}
