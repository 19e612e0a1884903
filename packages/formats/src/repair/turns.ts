import { isJsonObject } from "@runledger/events";
import { fieldsUnder } from "../json.ts";
import type { AssistantMessage } from "../prompt.ts";
import type { RenderTarget } from "../target.ts";

const OPENING = "[The conversation starts here.]";
const CONTINUE = "Continue.";

/** Assistant turns that the model is to continue: always, or only if it accepts prefill. */
const openTurns = new WeakMap<object, "always" | "prefill">();

/** Marks an assistant turn as needing no user turn after it: `always`, or if it is a caller's prefill. */
export function leaveOpen(turn: object, message: AssistantMessage, always = false): void {
  if (always) openTurns.set(turn, "always");
  else if (message.written && message.results.length === 0) openTurns.set(turn, "prefill");
}

/** Claude takes no prefill while it thinks or writes to a schema. */
function takesPrefill({ capabilities, params }: RenderTarget): boolean {
  const { thinking = params.thinking } = fieldsUnder(fieldsUnder(params, "providerOptions"), "anthropic");
  const thinks = isJsonObject(thinking) && thinking.type !== "disabled";
  return capabilities.prefill === true && !thinks && !fieldsUnder(params, "output_config").format;
}

/**
 * Adds a user turn wherever the model would otherwise speak unprompted: before its first message, between two of its
 * own, and after its last. The turn added at the end of one request is then in the same place in the next. `opening`
 * holds compaction items, which need no prompt. Nothing is added at either end of a fragment.
 */
export function promptEveryAnswer<M extends { role: string }>(
  messages: readonly M[],
  user: (text: string) => M,
  target: RenderTarget,
  opening: readonly M[] = [],
): M[] {
  const { fragment } = target;
  if (fragment?.asRecorded) return [...opening, ...messages];
  const prefills = takesPrefill(target);
  const needsPrompt = (turn: M | undefined): boolean => {
    if (turn?.role !== "assistant") return false;
    const open = openTurns.get(turn);
    return open === undefined || (open === "prefill" && !prefills);
  };
  const turns = [...opening];
  let opened = turns.length > 0 || fragment !== undefined;
  const prompt = (): void => {
    if (!opened) turns.push(user(OPENING));
    else if (needsPrompt(turns[turns.length - 1])) turns.push(user(CONTINUE));
    opened = true;
  };
  for (const message of messages) {
    if (message.role === "assistant") prompt();
    opened ||= message.role === "user";
    turns.push(message);
  }
  if (!fragment) prompt();
  return turns;
}

/** Makes one turn of each run of turns that have the same role and hold blocks, if `joins` allows it for that role. */
export function joinNeighbours<M extends { role: string; content: string | readonly object[] }>(
  turns: readonly M[],
  joins: (role: M["role"]) => boolean = () => true,
): M[] {
  const joined: M[] = [];
  let last: M | undefined;
  let blocks: object[] | undefined;
  for (const turn of turns) {
    if (last?.role !== turn.role || !joins(turn.role)) {
      joined.push(turn);
      last = turn;
      blocks = undefined;
      continue;
    }
    if (!blocks) {
      blocks = [...blocksOf(last)];
      joined[joined.length - 1] = { ...last, content: blocks };
    }
    for (const block of blocksOf(turn)) blocks.push(block);
  }
  return joined;
}

function blocksOf(turn: { content: string | readonly object[] }): readonly object[] {
  if (typeof turn.content === "string") throw new Error("a turn of plain text cannot be joined");
  return turn.content;
}

/** A mid-history instruction, for a dialect in which only the user can say it. */
export function systemAsUser(text: string): string {
  return `<system>\n${text}\n</system>`;
}
