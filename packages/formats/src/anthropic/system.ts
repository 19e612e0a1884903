import type { JsonObject } from "@runledger/events";
import { pick } from "../json.ts";
import type { InputMessage } from "../prompt.ts";
import { nativeFields } from "../repair/native.ts";
import { opaqueBlock, textBlocks } from "./content.ts";

export type SystemTurn = { role: "system"; content: object[] } & JsonObject;

/** The blocks by which a system message changes the tools. */
export const TOOL_CHANGE = /^tool_(addition|removal)$/;

/** A system message under its own role, unless it neither says nor sets anything. */
export function systemTurns(message: InputMessage): SystemTurn[] {
  const content = message.content.flatMap((part): object[] => {
    const block = part.type === "opaque" && opaqueBlock(part);
    return block && TOOL_CHANGE.test(String(block.type)) ? [block] : textBlocks(part);
  });
  const fields = pick(nativeFields("anthropic", message), ["output_config", "clear_at"]);
  return content.length > 0 || fields.output_config ? [{ role: "system", content, ...fields } as SystemTurn] : [];
}

/**
 * Puts the system turns of `all` back among `spoken`, which holds its other turns and any that were added. A system
 * turn with content is valid only between a user turn and a model turn, so it moves to the next such place.
 */
export function placeSystemTurns<Turn extends { role: string; content: readonly object[] }>(
  all: readonly Turn[],
  spoken: readonly Turn[],
): Turn[] {
  const placed: Turn[] = [];
  let waiting: Turn[] = [];
  let next = 0;
  const takeSystemTurns = (): void => {
    for (let turn = all[next]; turn?.role === "system"; turn = all[++next]) waiting.push(turn);
  };
  takeSystemTurns();
  for (const turn of spoken) {
    const isOwn = turn === all[next];
    if (isOwn && waiting.length > 0) {
      const isAnswer = turn.role === "assistant" && placed.at(-1)?.role !== "assistant";
      const goes = ({ content }: Turn): boolean => isAnswer || content.length === 0;
      placed.push(...waiting.filter(goes));
      waiting = waiting.filter((each) => !goes(each));
    }
    placed.push(turn);
    if (!isOwn) continue;
    next++;
    takeSystemTurns();
  }
  return [...placed, ...waiting];
}
