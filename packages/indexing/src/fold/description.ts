import { isDeepStrictEqual } from "node:util";
import { preview } from "@runledger/context";
import { isJsonObject, type Json, type JsonObject, type Payload, partsOf, type RuntimeEvent } from "@runledger/events";
import { holdsInstructions, isHarnessNote } from "@runledger/formats";
import { storable, storableKey } from "../storable.ts";

/** What a session is called, and what its application has noted about it. A fork starts with its parent's. */
export interface Description {
  title?: string;
  /** The start of the first message that a person wrote. */
  opening?: string;
  metadata: JsonObject;
  /** An event that described the session has been erased. */
  hasErased?: true;
}

type Change = Payload<"session.described">;

const OPENING_LENGTH = 120;
/** Enough to fill an opening, whatever white space it has. */
const READ_LENGTH = 4096;

export function describe(description: Description, event: RuntimeEvent): void {
  if (event.type === "session.started" || event.type === "session.described") {
    if (event.erased) description.hasErased = true;
    const { title, metadata }: Change = event.payload;
    if (title !== undefined) description.title = title || undefined;
    const merged = Object.entries({ ...description.metadata, ...metadata });
    description.metadata = Object.fromEntries(merged.filter(([, value]) => value !== null));
  }
  if (event.type !== "user.message" || event.erased || description.opening !== undefined) return;
  if (event.payload.origin === "injected") return;
  for (const part of partsOf(event.payload.content)) {
    if (part.type !== "text" || isHarnessNote(part.text) || holdsInstructions(part.text)) continue;
    const line = part.text.trimStart().slice(0, READ_LENGTH).replace(/\s+/g, " ").trim();
    if (line) description.opening ??= preview(line, OPENING_LENGTH);
  }
}

/** The part of `wanted` that would change the description, if any does. */
export function descriptionChange(current: Description, wanted: Change): Change | undefined {
  const held = new Map(Object.entries(current.metadata));
  const changed = Object.entries(wanted.metadata ?? {}).filter(
    ([key, value]) => !isDeepStrictEqual(value, held.get(key) ?? null),
  );
  const change: Change = {};
  if (wanted.title !== undefined && (wanted.title || undefined) !== current.title) change.title = wanted.title;
  if (changed.length > 0) change.metadata = Object.fromEntries(changed);
  return Object.keys(change).length > 0 ? change : undefined;
}

/** A value of the metadata as the index holds it, and as a filter must give it. */
export function metadataValue(value: unknown): string {
  return storableKey(typeof value === "string" ? value : JSON.stringify(value));
}

/** The metadata's values by their paths, such as `imported.cwd`. */
export function flatMetadata(metadata: JsonObject): { key: string; value: string }[] {
  const values = new Map<string, string>();
  const add = (path: string, value: Json = null): void => {
    if (isJsonObject(value)) for (const [key, each] of Object.entries(value)) add(`${path}.${key}`, each);
    else if (value !== null) values.set(storableKey(path), metadataValue(value));
  };
  for (const [key, value] of Object.entries(metadata)) add(key, value);
  return [...values].map(([key, value]) => ({ key, value }));
}

/** The format that the session was imported from, and the project that it worked in. */
export function sourceOf({ imported, project }: JsonObject): { format: string | null; project: string | null } {
  const { format, cwd } = isJsonObject(imported) ? imported : {};
  const textual = (value: Json | undefined): string | null => (typeof value === "string" ? storable(value) : null);
  return { format: textual(format), project: textual(project) ?? textual(cwd) };
}
