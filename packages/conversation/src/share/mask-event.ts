import type { RuntimeEvent } from "@runledger/events";
import type { Masker } from "./masker.ts";

/** No page shows these, and they can be long. */
const UNSHOWN_TYPES = ["history.sent", "summary.prepared"];
const FREE_FIELDS = ["data", "tools", "metadata"];
const UNSHOWN_FIELDS = ["native", "state", "raw", "json"];

/**
 * An event without its secrets. Masking comes before any summary or diff is made, since those could cut a key into
 * pieces that no rule knows.
 */
export function maskEvent(event: RuntimeEvent, { mask }: Masker): RuntimeEvent {
  if (UNSHOWN_TYPES.includes(event.type) || (event.type === "model.requested" && !event.payload.unfitted)) return event;
  /** Within `data` and its like, the names are the application's own, and may be all that gives a secret away. */
  const masked = (value: unknown, name: string, isFree: boolean): unknown => {
    if (typeof value === "string") {
      const [text, prefix] = [mask(value), `${mask(name)}: `];
      const named = isFree ? mask(prefix + text) : "";
      return named.startsWith(prefix) ? named.slice(prefix.length) : named || text;
    }
    if (Array.isArray(value)) return value.map((each) => masked(each, name, isFree));
    if (typeof value !== "object" || value === null) return value;
    const fields = Object.entries(value).map(([key, each]) => {
      if (isFree) return [mask(key), masked(each, key, true)];
      return [key, UNSHOWN_FIELDS.includes(key) ? each : masked(each, key, FREE_FIELDS.includes(key))];
    });
    return Object.fromEntries(fields);
  };
  return {
    ...event,
    actor: event.actor && mask(event.actor),
    payload: masked(event.payload, "", false),
  } as RuntimeEvent;
}
