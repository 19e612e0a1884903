import type { EventType } from "./catalogue.ts";

/** Turns a stored payload into one of the next version. It gets the payload unchecked, and must not change it. */
type Upcast = (payload: unknown) => unknown;

/** For each type that has changed, the upcast from version 1, then the one from version 2, and so on. */
export type Upcasts = Partial<Record<EventType, readonly Upcast[]>>;

const UPCASTS: Upcasts = {
  // Version 2 can also describe a request that a caller composed. A version 1 payload is valid as it is.
  "model.requested": [(payload) => payload],
};

/** The version in which this release writes a type. It reads every earlier one. */
export function versionOf(type: EventType, upcasts = UPCASTS): number {
  return 1 + (upcasts[type]?.length ?? 0);
}

/** A payload that was stored in `version`, as this release would write it. */
export function upcast(type: EventType, version: number, payload: unknown, upcasts = UPCASTS): unknown {
  return (upcasts[type] ?? []).slice(version - 1).reduce((older, next) => next(older), payload);
}
