import { inspect } from "node:util";
import { LIMITS } from "@runledger/events";

/** A value as text, and whether some of it was left out for its size. */
export interface Written {
  text: string;
  isCut: boolean;
}

/** Any value as text. It stops soon after `room` characters: shared references can make a small value endless. */
export function outputText(value: unknown, room: number): Written {
  if (typeof value === "string") return { text: value, isCut: false };
  // A cycle or a great depth makes the first try throw.
  for (const depths of [undefined, new Map<unknown, number>()]) {
    try {
      return stringify(value, room, depths);
    } catch {
      // The second try tracks depths and cycles. After that, `inspect` takes anything.
    }
  }
  return { text: inspect(value, { depth: 2 }), isCut: false };
}

/** The kind of a value whose content is yet to come, and which would pass for an empty object. */
function unreadKind(value: object): string | undefined {
  // By its tag, because the first use of the global `Response` loads all of fetch.
  const tag: unknown = Reflect.get(value, Symbol.toStringTag);
  if (tag === "Response" || tag === "Promise" || tag === "Generator" || tag === "Blob") return tag;
  return Symbol.asyncIterator in value ? "stream" : undefined;
}

/** With `depths`, each object is written once, and down to a depth that the stack allows. */
function stringify(root: unknown, room: number, depths?: Map<unknown, number>): Written {
  let length = 0;
  let isCut = false;
  const isHuge = (value: unknown): value is ArrayBufferView => ArrayBuffer.isView(value) && value.byteLength > room / 2;
  // A Buffer's `toJSON` makes an array of numbers before a replacer sees it, so it is replaced in its holder.
  const described = (value: unknown): unknown => {
    isCut ||= isHuge(value);
    return isHuge(value) ? `[${value.byteLength} bytes]` : value;
  };

  function spellOut(value: object): unknown {
    // JSON would give `{}` for an Error, a Map or a Set.
    if (value instanceof Error) return String(value);
    const unread = unreadKind(value);
    if (unread) return `[The tool returned this ${unread} without reading it.]`;
    if (value instanceof Map || value instanceof Set) return Array.from<unknown, unknown>(value, described);
    if (Array.isArray(value)) return value.some(isHuge) ? value.map(described) : value;
    if (ArrayBuffer.isView(value) || !Object.values(value).some(isHuge)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, described(each)]));
  }

  function replace(this: unknown, key: string, value: unknown): unknown {
    isCut ||= length > room;
    if (length > room) return undefined;
    length += 1 + (Array.isArray(this) ? 0 : key.length);
    if (typeof value !== "object" || value === null) {
      const left = Math.max(0, room - length);
      length += typeof value === "string" || typeof value === "number" ? String(value).length : 0;
      if (typeof value !== "string") return typeof value === "bigint" ? String(value) : value;
      isCut ||= value.length > left;
      return value.slice(0, left);
    }
    if (depths?.has(value)) return "[Circular, or shown above]";
    const depth = (depths?.get(this) ?? 0) + 1;
    if (depth > LIMITS.textDepth) return "[Nested too deeply]";
    const spelled = spellOut(value);
    depths?.set(value, depth).set(spelled, depth);
    return spelled;
  }

  const text = JSON.stringify(described(root), replace) ?? "";
  return { text, isCut };
}
