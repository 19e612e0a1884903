// An application sends its system prompt and tools again and again, so those that were erased must be taken out each
// time.
import { isDeepStrictEqual } from "node:util";
import { type SessionWriter, sessionOf } from "@runledger/engine";
import { type ErasedFingerprint, isJsonObject, standIn, type ToolDefinition } from "@runledger/events";
import type { Config, Erased } from "@runledger/projections";
import { isMarked, toolText, withoutQuotes } from "./erased-fingerprints.ts";

export const STAND_IN = String(standIn("user.message").content);

const RESENT =
  "A request held text that was erased, going by its short fingerprint. A note that says so was stored and sent in its place.";

/** What was erased in a conversation, and in the others of its session. Only the former have a `seq`. */
export async function erasedFor(writer: SessionWriter): Promise<Erased[]> {
  const own = await writer.erased();
  const session = writer.on(await sessionOf(writer.events, writer.log));
  const others = session === writer ? [] : (await session.erased()).map((each) => ({ ...each, seq: undefined }));
  return [...own, ...others.filter(({ eventId }) => !own.some((each) => each.eventId === eventId))];
}

/** A fingerprint can match by chance, so whatever it takes out away from the erased message's place is reported. */
export function warnOfResent(writer: SessionWriter): void {
  writer.notice("warning", "erased-text-resent", RESENT);
}

/** The keys under which the dialects, and our own parts, keep what is said. */
const TEXT_KEYS = new Set(["content", "parts", "text"]);

/** A prompt or a message, in any dialect, without the erased texts. It is the same value if it holds none. */
export function withoutErasedTexts<T>(value: T, erased: readonly ErasedFingerprint[]): T {
  if (typeof value === "string") return withoutQuotes(value, erased, STAND_IN) as T;
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).map(([key, each]): [string, unknown] => [
    key,
    Array.isArray(value) || TEXT_KEYS.has(key) ? withoutErasedTexts(each, erased) : each,
  ]);
  if (entries.every(([key, each]) => each === Reflect.get(value, key))) return value;
  return (Array.isArray(value) ? entries.map(([, each]) => each) : Object.fromEntries(entries)) as T;
}

/** The names of those of the tools that were erased. */
export function erasedTools(tools: readonly ToolDefinition[], erased: readonly ErasedFingerprint[]): Set<string> {
  const declared = erased.filter((each) => each.tools?.length);
  const isErased = (text: string): boolean =>
    declared.some(({ tools: marks = [], salt }) => marks.some((mark) => isMarked(text, mark, salt)));
  return new Set(declared.length > 0 ? tools.flatMap((tool) => (isErased(toolText(tool)) && tool.name) || []) : []);
}

/** The schema keywords that can hold erased text. A tool can still be called without them. */
const PROSE = new Set([
  "description",
  "title",
  "default",
  "example",
  "examples",
  "enum",
  "const",
  "pattern",
  "$comment",
]);
/** Under these keywords, a key is the application's own name and not a keyword. */
const NAMED = new Set(["properties", "patternProperties", "$defs", "definitions"]);

/** Tools in any dialect, of which the named ones keep only their names and the types of their parameters. */
export function withBareTools<T>(tools: T, names: ReadonlySet<string>): T {
  const visit = (value: unknown, isErased: boolean, holdsNames = false): unknown => {
    if (Array.isArray(value)) return value.map((each) => visit(each, isErased));
    if (!isJsonObject(value)) return value;
    const bare = isErased || (typeof value.name === "string" && names.has(value.name));
    const entries = Object.entries(value).filter(([key]) => !bare || holdsNames || !PROSE.has(key));
    return Object.fromEntries(entries.map(([key, each]) => [key, visit(each, bare, !holdsNames && NAMED.has(key))]));
  };
  return names.size > 0 ? (visit(tools, false) as T) : tools;
}

/** Settings that are about to take the place of `config`, without what was erased of them. */
export async function withoutErasedSettings<T extends { system?: unknown; tools?: readonly ToolDefinition[] }>(
  writer: SessionWriter,
  given: T,
  config: Config,
): Promise<T> {
  const erased = await erasedFor(writer);
  // What was erased had been through the redaction hook.
  const settings: T = writer.redactor.payload("session.configured", given);
  const system = withoutErasedTexts(settings.system, erased);
  const tools = withBareTools(settings.tools, erasedTools(settings.tools ?? [], erased));
  const changes = { ...(system !== settings.system && { system }), ...(tools !== settings.tools && { tools }) };
  if (Object.entries(changes).some(([key, value]) => !isDeepStrictEqual(value, Reflect.get(config, key))))
    warnOfResent(writer);
  return { ...given, ...changes };
}
