import {
  type ContentPart,
  type Dialect,
  isJsonObject,
  type JsonObject,
  type Native,
  type OpaquePart,
} from "@runledger/events";
import type { AssistantMessage, Prompt } from "../prompt.ts";
import { type RenderTarget, since } from "../target.ts";
import { exactCopy } from "./text.ts";

/** A copy of the fields that `dialect` left on a part. There are none if they are another's or cannot be sent. */
export function nativeFields(dialect: Dialect, holder: { native?: Native }): JsonObject {
  return (holder.native?.dialect === dialect && exactCopy(holder.native.fields)) || {};
}

/** Whether the target model can read the message's signed or encrypted state: it wrote it, and has not refused it. */
export function readsState(target: RenderTarget, message: AssistantMessage): boolean {
  return !message.opaqueRefused && mayHaveWritten(target, message);
}

/** Whether the ids in `message` are the target's own, so that it takes them back whatever their form. */
export function issuedIds(dialect: Dialect, target: RenderTarget, message: AssistantMessage): boolean {
  const { api = dialect, model } = message.origin ?? {};
  if (!since(2, target) || api !== dialect || !mayHaveWritten(target, message)) return false;
  const isKnown = message.origin?.api !== undefined && model !== undefined && target.model !== undefined;
  return isKnown || target.capabilities.ownIds === true;
}

/** Whether the target model wrote the message. If either model is unknown, it is assumed to have. */
function mayHaveWritten(target: RenderTarget, message: AssistantMessage): boolean {
  const model = target.model ?? target.params.model;
  const author = message.origin?.model;
  if (typeof model !== "string" || author === undefined || author === model) return true;
  return withoutSnapshot(model) === withoutSnapshot(author);
}

/** A model's name without its date, since a request names an alias and its response the dated snapshot. */
function withoutSnapshot(model: string): string {
  return model
    .replace(/^models\//, "")
    .replace(/[-@](\d{8}|\d{4}-\d\d-\d\d|latest)$/, "")
    .replace(/-0$/, "");
}

export function replaysReasoning(target: RenderTarget, message: AssistantMessage): boolean {
  const { reasoning } = target.capabilities;
  return (reasoning === "all" || (reasoning === "bound" && !message.prefixChanged)) && readsState(target, message);
}

/** A copy of an opaque part's data, if it is an object of `dialect` that can be sent untouched. */
export function opaqueData(dialect: Dialect, part: OpaquePart): JsonObject | undefined {
  return part.dialect === dialect && isJsonObject(part.data) ? exactCopy(part.data) : undefined;
}

/** Copies of a prompt's compaction items. */
export function stateItems({ state = [] }: Prompt): JsonObject[] {
  return state
    .filter(isJsonObject)
    .map(exactCopy)
    .filter((item) => item !== undefined);
}

/** Splits joined parts back into their messages, at the marks of `markStart`. Parts before any mark get no `fields`. */
export function splitAtStarts(
  dialect: Dialect,
  joined: readonly ContentPart[],
): { fields?: JsonObject; parts: ContentPart[] }[] {
  const messages: { fields?: JsonObject; parts: ContentPart[] }[] = [];
  for (const part of joined) {
    const { message } = part.type === "opaque" ? { message: undefined } : nativeFields(dialect, part);
    const last = messages.at(-1);
    if (last && message === undefined) last.parts.push(part);
    else messages.push({ ...(isJsonObject(message) && { fields: message }), parts: [part] });
  }
  return messages;
}
