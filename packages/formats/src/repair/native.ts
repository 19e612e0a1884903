import { type Dialect, isJsonObject, type JsonObject, type Native } from "@runledger/events";
import type { AssistantMessage } from "../prompt.ts";
import type { RenderTarget } from "../target.ts";
import { exactCopy } from "./text.ts";

/** A copy of the fields that `dialect` left on a part. There are none if they are another's or cannot be sent. */
export function nativeFields(dialect: Dialect, holder: { native?: Native }): JsonObject {
  return (holder.native?.dialect === dialect && exactCopy(holder.native.fields)) || {};
}

/** The fields of a nested object, if `fields` has one under `key`. */
export function fieldsUnder(fields: JsonObject, key: string): JsonObject {
  const inner = fields[key];
  return isJsonObject(inner) ? inner : {};
}

export function pick(fields: JsonObject, keys: readonly string[]): JsonObject {
  return Object.fromEntries(keys.filter((key) => fields[key] !== undefined).map((key) => [key, fields[key]]));
}

/** Whether the target wrote `message`, and so can read its opaque state. An origin that is not known is trusted. */
export function wroteMessage(target: RenderTarget, message: AssistantMessage): boolean {
  const model = target.model ?? target.params.model;
  const author = message.origin?.model;
  return typeof model !== "string" || author === undefined || withoutSnapshot(model) === withoutSnapshot(author);
}

/** A request names an alias, and its response names the dated snapshot behind it. */
function withoutSnapshot(model: string): string {
  return model.replace(/[-@](\d{8}|\d{4}-\d\d-\d\d|latest)$/, "").replace(/-0$/, "");
}

export function replaysReasoning(target: RenderTarget, message: AssistantMessage): boolean {
  const { reasoning } = target.capabilities;
  return (reasoning === "all" || (reasoning === "bound" && !message.prefixChanged)) && wroteMessage(target, message);
}
