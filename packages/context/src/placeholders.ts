import {
  type CallPart,
  type ContentPart,
  describeMedia,
  type JsonObject,
  mediaKindOf,
  type TextPart,
} from "@runledger/events";
import type { Hidden, Input, Result } from "@runledger/projections";
import { argumentsOf } from "./arguments.ts";
import { archiveRef, historyRef } from "./read/refs.ts";
import { refReadBy } from "./read/tool.ts";

// These words are part of every request that holds them. Changing any needs a new RENDERER_VERSION.

export function say(text: string): TextPart {
  return { type: "text", text };
}

/** What stands in the place of a call that has no result to show. */
export const NO_RESULT = {
  waiting: "[This call was not run.]",
  running:
    "[This call was interrupted and its outcome is unknown. It may have taken effect: check before repeating it.]",
  excluded: "[The result of this call was removed from the conversation.]",
} as const;

/** A message's content, with a ref in place of each piece of media that was retired or is withheld. */
function withoutHiddenMedia({ id, content, mediaRetired, withheld }: Input | Result): readonly ContentPart[] {
  if (!mediaRetired && !withheld) return content;
  return content.map((part) => {
    if (mediaRetired && part.type === "media") return say(`${describeMedia(part)} is archived at ${archiveRef(id)}`);
    if (!withheld?.includes(part)) return part;
    return say(
      `[This ${mediaKindOf(part)} is not shown, because the provider refused it. It is kept at ${archiveRef(id)}]`,
    );
  });
}

/** A result or message as the model sees it. `call` is known while a result is in its step. */
export function shownContent(item: Input | Result, call?: CallPart): readonly ContentPart[] {
  const content = withoutHiddenMedia(item);
  return item.hidden ? [say(placeholder(item, item.hidden, call)), ...content] : content;
}

function placeholder(item: Input | Result, hidden: Hidden, call: CallPart | undefined): string {
  const result = item.kind === "result" ? item : undefined;
  // The placeholder for a page of Read names the ref that was read, so that refs do not form chains.
  const ref = (call && result?.outcome === "ok" && refReadBy(call)) || archiveRef(item.id);
  const what = result
    ? `${call?.name ?? result.name ?? "Tool"} result, ${result.outcome}, ${result.bytes} bytes`
    : `This message, ${hidden.length} characters`;
  if (hidden.reason === "oversized") {
    return `[${what}, is too large to show whole. Read all of it at ${ref}]\n${withGaps(hidden)}`;
  }
  const note = hidden.reason === "duplicate" ? "is the same as a later one. It is also at" : "is archived. Read it at";
  return [`[${what}, ${note} ${ref}]`, ...hidden.excerpts.map(({ text }) => text)].join("\n");
}

function withGaps({ excerpts, length }: Hidden): string {
  let text = "";
  let shown = 0;
  for (const excerpt of [...excerpts, { from: length, text: "" }]) {
    if (excerpt.from > shown) text += `\n[… ${excerpt.from - shown} characters left out …]\n`;
    text += excerpt.text;
    shown = excerpt.from + excerpt.text.length;
  }
  return text;
}

const MAX_KEPT_ARGUMENT_LENGTH = 200;

/** Whether a model has copied what {@link withoutLongArguments} shows in place of an argument. */
export function holdsShortenedArgument(call: CallPart): boolean {
  return /\[\d+ characters archived at ledger:/.test(call.arguments);
}

/** A call of the step at `seq`, with a ref in place of each long argument. */
export function withoutLongArguments(call: CallPart, seq: number): CallPart {
  const entries = Object.entries(argumentsOf(call)).map(([key, value]): [string, JsonObject[string]] => {
    const { length } = JSON.stringify(value);
    return [
      key,
      length > MAX_KEPT_ARGUMENT_LENGTH ? `[${length} characters archived at ${historyRef(seq, seq)}]` : value,
    ];
  });
  return call.freeform || entries.length === 0 || entries.some(([, value]) => holdsRoundedNumber(value))
    ? call
    : { ...call, arguments: JSON.stringify(Object.fromEntries(entries)) };
}

/** Whether parsing may have rounded a long numeric id. The model might copy the wrong digits. */
function holdsRoundedNumber(value: unknown): boolean {
  if (typeof value === "number") return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return typeof value === "object" && value !== null && Object.values(value).some(holdsRoundedNumber);
}
