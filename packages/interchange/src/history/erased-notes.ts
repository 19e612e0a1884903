// When a client sends erased text again, a note is stored in its place. Those words are ours, so no export has them.
import { type ContentPart, type Part, partsOf, standIn } from "@runledger/events";

const NOTES = new Set([standIn("user.message").content, standIn("tool.finished").content]);

export function isErasedNote(content: string | Part[]): boolean {
  const said = partsOf(content).filter(({ type }) => type !== "call");
  return said.length > 0 && said.every((part) => part.type === "text" && NOTES.has(part.text));
}

/** A system prompt's parts. One that was erased has none. */
export function promptOf(system: string | ContentPart[]): ContentPart[] {
  return isErasedNote(system) ? [] : partsOf(system);
}
