import { type Json, type JsonObject, setMember } from "@runledger/events";

/** `preamble` shows the user nothing. `end` closes the answer, and so cues a caller to run its tools. */
export type StreamEventKind = "preamble" | "output" | "end";

/** One dialect's part in assembling a stream. It owns the events that it is given, and none of them is an error. */
export interface Assembly {
  push(event: JsonObject): StreamEventKind;
  /** Called for the line that closes a stream, in dialects where that alone completes the answer. */
  done?(): void;
  /** May share objects with the assembly. */
  response(): JsonObject;
  readonly complete: boolean;
  /** Whether usage may still follow a complete answer. */
  readonly mayTrail?: boolean;
}

export function textIn(value: Json | undefined): string {
  return typeof value === "string" ? value : "";
}

/** The array under `key`, which is made if there is none. */
export function listUnder(holder: JsonObject, key: string): Json[] {
  const found = holder[key];
  const list = Array.isArray(found) ? found : [];
  put(holder, key, list);
  return list;
}

export function put(holder: JsonObject, key: string, value: Json | undefined): void {
  if (value === undefined) delete holder[key];
  else setMember(holder, key, value);
}

export function append(holder: JsonObject, key: string, text: Json | undefined): void {
  put(holder, key, textIn(holder[key]) + textIn(text));
}

/** Later values replace earlier ones, but a null never erases one. */
export function update(holder: JsonObject, fields: JsonObject): void {
  for (const [key, value] of Object.entries(fields)) {
    if (value !== undefined && (value !== null || !Object.hasOwn(holder, key))) put(holder, key, value);
  }
}

/** The entry of `key`, which is made if there is none. */
export function entry<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}
