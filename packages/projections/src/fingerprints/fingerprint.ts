import {
  CACHE_MARKER_KEYS,
  type CallPart,
  callsOf,
  decodeBase64,
  digitsOf,
  encodeText,
  isJsonObject,
  type NewPart,
  type Part,
  parseExact,
  partsOf,
  sha256,
  stringifyExact,
} from "@runledger/events";

// A message's fingerprint stands for what it says. It leaves out what clients change on the way round: cache markers,
// reasoning, item ids, and how text is split into parts. Those are stored with the shape of the caller's request.

type Content = string | readonly (Part | NewPart)[];

/** A call, as far as matching needs it. */
export interface CallFingerprint {
  id?: string;
  name: string;
  input: string;
  /** Its index in the answer as that was first recorded. */
  index: number;
}

const CACHE_MARKERS = new Set([...CACHE_MARKER_KEYS, "prompt_cache_breakpoint"]);

/** 128 bits of the text's SHA-256. */
export function fingerprintOf(text: string): string {
  return sha256(text.isWellFormed() ? text : encodeText(text)).slice(0, 32);
}

/** JSON text with its keys in order, and without cache markers or the objects that held nothing else. */
export function unmarkedJson(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "{}";
  if (Array.isArray(value)) return `[${value.map(unmarkedJson).join()}]`;
  const fields = Object.entries(value).flatMap(([key, each]) => {
    // A schema is the application's own, and may name a parameter like a marker.
    const text = CACHE_MARKERS.has(key) ? "{}" : key === "parameters" ? sortedJson(each) : unmarkedJson(each);
    return text === "{}" ? [] : [`${JSON.stringify(key)}:${text}`];
  });
  return `{${fields.sort().join()}}`;
}

/** JSON text with its keys in order. */
export function sortedJson(value: unknown): string {
  const inOrder = (_key: string, each: unknown): unknown =>
    isJsonObject(each) ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1))) : each;
  return JSON.stringify(value, inOrder) ?? "{}";
}

function partText(part: Part | NewPart): string {
  switch (part.type) {
    case "text":
      return part.text;
    case "media":
      return "digest" in part
        ? part.digest
        : sha256((typeof part.data === "string" && decodeBase64(part.data)) || part.data);
    case "url":
      return part.url;
    case "opaque":
      return unmarkedJson(part.data);
    default:
      return "";
  }
}

/** An answer's words and media. Frameworks trim them and join their parts, so white space does not count. */
export function wordsOf(content: Content): string {
  const said = partsOf<Part | NewPart>(typeof content === "string" ? content : [...content]);
  const words = said.map((part) => (part.type === "opaque" ? "" : partText(part))).join("");
  return words.replace(/\s\s*/g, "");
}

export function messageFingerprint(role: string, content: Content): string {
  // A declaration of tools, say, is the same one under a new id.
  const textOf = (part: Part | NewPart): string =>
    role === "system" && part.type === "opaque" && isJsonObject(part.data)
      ? unmarkedJson({ ...part.data, id: undefined })
      : partText(part);
  const whole = (): string => (typeof content === "string" ? content : content.map(textOf).join(""));
  if (role !== "assistant") return fingerprintOf(whole());
  // An answer that is only provider state, such as a compaction, is known by that.
  return fingerprintOf(wordsOf(content) || (callsOf(content).length > 0 ? "" : whole().trim()));
}

/** Whether a message holds a provider's compaction, which stands for all that came before it. */
export function holdsCompaction(content: Content): boolean {
  const isCompaction = (part: Part | NewPart): boolean =>
    part.type === "opaque" && isJsonObject(part.data) && part.data.type === "compaction";
  return typeof content !== "string" && content.some(isCompaction);
}

export function inputFingerprint(written: string): string {
  try {
    const input = parseExact(written || "{}", "A call");
    // Sorting the keys rounds long numeric ids, so their exact digits are added to tell them apart.
    const digits = (stringifyExact(input).match(/\d{16}\d*/g) ?? []).sort();
    // Two ids that round to the same number could change places unnoticed, so then their order counts too.
    const hasTwins = new Set(digits.map(Number)).size < new Set(digits).size;
    return fingerprintOf(`${sortedJson(input)}${digits}${hasTwins ? longNumbersIn(input) : ""}`);
  } catch {
    return fingerprintOf(written);
  }
}

/** The exact digits of each integer that is too long for a double, in the order of the keys. */
function longNumbersIn(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.keys(value)
    .sort()
    .flatMap((key) => {
      const each: unknown = Reflect.get(value, key);
      if (typeof each !== "number") return longNumbersIn(each);
      return Math.abs(each) > Number.MAX_SAFE_INTEGER ? (digitsOf(value, key) ?? String(each)) : [];
    });
}

export function callFingerprints(calls: readonly CallPart[], indexes: readonly number[] = []): CallFingerprint[] {
  return calls.map(({ id, name, arguments: written }, at) => ({
    id,
    name,
    input: inputFingerprint(written),
    index: indexes[at] ?? at,
  }));
}
