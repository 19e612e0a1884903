import { isJsonObject, type Json, type JsonObject } from "@runledger/events";
import { objectOf } from "@runledger/formats";

/** Two reports of usage as one, in any API's shape. */
export function addUsage(earlier: Json | undefined, later: Json | undefined): Json | undefined {
  if (typeof earlier === "number" && typeof later === "number") return earlier + later;
  if (Array.isArray(earlier) && Array.isArray(later)) return addLists(earlier, later);
  if (!isJsonObject(earlier) || !isJsonObject(later)) return later ?? earlier;
  const keys = Object.keys({ ...earlier, ...later });
  return Object.fromEntries(keys.map((key) => [key, addUsage(earlier[key], later[key])]));
}

/** Gemini lists counts by modality. Any other list has an entry for each request. */
function addLists(earlier: Json[], later: Json[]): Json[] {
  const totals = new Map<unknown, Json>();
  for (const each of [...earlier, ...later]) {
    const key = objectOf(each).modality ?? Symbol();
    totals.set(key, addUsage(totals.get(key), each) ?? null);
  }
  return [...totals.values()];
}

/** The usage of a stream's rounds. Within a round, each report replaces the one before. */
export class Tally {
  #earlier: Json | undefined;
  #current: JsonObject | undefined;

  /** Notes the usage under `key`, if there is any, and gives `holder` with the earlier rounds' added. */
  count(holder: JsonObject, key: string): JsonObject {
    const usage = holder[key];
    if (!isJsonObject(usage)) return holder;
    const reported = Object.entries(usage).filter(([, value]) => value !== null);
    this.#current = { ...this.#current, ...Object.fromEntries(reported) };
    return this.#earlier ? { ...holder, [key]: addUsage(this.#earlier, this.#current) } : holder;
  }

  endRound(): void {
    this.#earlier = addUsage(this.#earlier, this.#current);
    this.#current = undefined;
  }
}
