// The short fingerprints by which erased text is recognised. How they are made is part of the stored format.
import {
  callsOf,
  type ErasedFingerprint,
  type Mark,
  type NewPart,
  type Part,
  partsOf,
  type RuntimeEvent,
  sha256,
  type ToolDefinition,
} from "@runledger/events";
import { inputFingerprint, unmarkedJson, wordsOf } from "@runledger/projections";

type Content = string | readonly (Part | NewPart)[];
type Role = NonNullable<ErasedFingerprint["role"]>;

const MAX_BITS = 16;
/** Fewer bits than a decimal digit holds, so that guessing a short number still leaves many candidates. */
const BITS_PER_CHARACTER = 2;
const MAX_MARKS = 512;
/** A shorter text has too few bits to be told from others, unless it stands where the erased one stood. */
export const MIN_MOVED_LENGTH = 6;
/** A shorter text is not looked for inside others. */
const MIN_QUOTED_LENGTH = 8;
/** Each place that is tried costs a hash, and may match by chance. */
const MAX_PLACES = 256;

function bitsOf(salt: string, text: string): number {
  const bits = Math.min(MAX_BITS, BITS_PER_CHARACTER * text.length);
  return Number.parseInt(sha256(`${salt}${text}`.toWellFormed()).slice(0, MAX_BITS / 4), 16) >> (MAX_BITS - bits);
}

export function isMarked(text: string, [length, bits]: Mark, salt: string): boolean {
  return text.length === length && bitsOf(salt, text) === bits;
}

/** The texts of a message that are fingerprinted. They never overlap, since two fingerprints of one text would reveal more. */
export function markedTexts(role: Role, content: Content): string[] {
  const calls = callsOf(content).map((call) => `${call.name}(${inputFingerprint(call.arguments)})`);
  // Clients cut and join what a model or a tool gave, and pass a user's parts on as they are.
  const texts =
    role === "assistant" || role === "tool"
      ? [wordsOf(content) + calls.join("")]
      : partsOf<Part | NewPart>(typeof content === "string" ? content : [...content]).map((part) => wordsOf([part]));
  return texts.filter((text) => text !== "").slice(0, MAX_MARKS);
}

/** A provider's own tool has no text that could be left out. */
export function toolText(tool: ToolDefinition): string {
  if (tool.type === "opaque") return "";
  return unmarkedJson({ name: tool.name, description: tool.description, parameters: tool.parameters });
}

const ROLES: Partial<Record<string, Role>> = {
  "user.message": "user",
  "system.message": "system",
  "model.responded": "assistant",
  "tool.finished": "tool",
};

/** The fingerprint of an event that is about to be erased, if a caller could send it again. */
export function erasedFingerprintOf({ type, payload }: RuntimeEvent, salt: string): ErasedFingerprint | undefined {
  const marks = (texts: readonly string[]): Mark[] => texts.map((text) => [text.length, bitsOf(salt, text)]);
  if (type === "session.configured") {
    const parts = marks(markedTexts("system", payload.system ?? []));
    const tools = marks((payload.tools ?? []).map(toolText).filter(Boolean).slice(0, MAX_MARKS));
    return parts.length + tools.length > 0 ? { salt, parts, tools } : undefined;
  }
  const role = type === "message.revised" ? payload.role : ROLES[type];
  const parts = role && "content" in payload ? marks(markedTexts(role, payload.content)) : [];
  return parts.length > 0 ? { salt, role, parts } : undefined;
}

/** Whether these are the texts of the erased message. */
export function isWhole(texts: readonly string[], { parts, salt }: ErasedFingerprint): boolean {
  return texts.length === parts.length && parts.every((mark, at) => isMarked(texts[at] ?? "", mark, salt));
}

/** `text` with `standIn` for each erased text that it is, or that it quotes in a line, in tags or in quotation marks. */
export function withoutQuotes(text: string, erased: readonly ErasedFingerprint[], standIn: string): string {
  let rest = text;
  let bare = wordsOf(rest);
  for (const { parts, salt } of erased) {
    for (const mark of parts) {
      const [length] = mark;
      if (length < (length === bare.length ? MIN_MOVED_LENGTH : MIN_QUOTED_LENGTH) || length > bare.length) continue;
      const found = placesOf(rest, length).filter(({ at }) => isMarked(bare.slice(at, at + length), mark, salt));
      let limit = rest.length;
      for (const { from, to } of found.reverse()) {
        if (to > limit) continue;
        rest = rest.slice(0, from) + standIn + rest.slice(to);
        limit = from;
      }
      if (found.length > 0) bare = wordsOf(rest);
    }
  }
  return rest;
}

const PIECES = /[>"'`\u201c<\u201d]|[^\s>"'`\u201c<\u201d]+/g;
const OPENS = /(?:^|[\n:>"'`\u201c])[^\S\n]*$/;
const CLOSES = /^[^\S\n]*(?:$|[\n<"'`\u201d])/;
const NEARBY = 16;

/** The stretches of a text that could be a quotation of this length. `at` is where each starts without white space. */
function placesOf(text: string, length: number): { from: number; to: number; at: number }[] {
  const starts = new Map<number, number>();
  const places: ReturnType<typeof placesOf> = [];
  const end = text.trimEnd().length;
  let passed = 0;
  for (const { 0: piece, index } of text.matchAll(PIECES)) {
    starts.set(passed, index);
    passed += piece.length;
    const [from, to] = [starts.get(passed - length), index + piece.length];
    if (from === undefined) continue;
    const isSetOff =
      OPENS.test(text.slice(Math.max(0, from - NEARBY), from)) && CLOSES.test(text.slice(to, to + NEARBY));
    // A match at the very start or end of the text counts even without quotation marks around it.
    if (to === end || passed === length || (isSetOff && places.length < MAX_PLACES))
      places.push({ from, to, at: passed - length });
  }
  return places;
}
