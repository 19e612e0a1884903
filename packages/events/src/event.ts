import { type EventType, isEventType, PAYLOADS, type Payload } from "./catalogue.ts";
import { quote, RunledgerError } from "./errors.ts";
import { firstProblem, formatPath } from "./json.ts";
import type { MediaPart, NewMediaPart } from "./parts.ts";
import { standIn } from "./stand-in.ts";
import { upcast, versionOf } from "./versions.ts";

/** The version of the envelope, the hash chain and the stored record. */
export const FORMAT_VERSION = 1;

/** What the hash chain covers. */
export interface Header {
  format: number;
  /** A ULID. */
  id: string;
  /** The uid of the session that recorded the event. In a fork, inherited events name the parent. */
  session: string;
  /** Dense, from 1. This is the order of events; `time` is not. */
  seq: number;
  type: string;
  /** The schema version of `type` in which it was stored. */
  version: number;
  /** Milliseconds since 1970. */
  time: number;
  actor?: string;
  /** The id of the event that led to this one. */
  causedBy?: string;
  /** The idempotency key of the batch that this event opens. */
  key?: string;
  /** It happened elsewhere and was imported. */
  imported?: true;
  /** When it happened there, in milliseconds since 1970. */
  sourceTime?: number;
  /** A reader that does not know `type` may pass over it. */
  ignorable?: true;
  /** The seq of the last event of its atomic batch. */
  batchEnd: number;
  /** The previous event's hash. */
  prev: string;
  /** SHA-256 of a random salt followed by the payload's JSON text. */
  digest: string;
  /** JSON text of the identities, outcomes and ranges in the payload. Unlike the payload, it is never erased. */
  structure?: string;
}

export interface Envelope extends Header {
  hash: string;
  /** The payload was erased. It is then `null` in a raw event, and otherwise a stand-in made from `structure`. */
  erased?: true;
}

/** An event whose hashes were checked, but whose type this release need not know. */
export interface RawEvent extends Envelope {
  payload: unknown;
}

/** An event of the given type or types. */
export type EventOf<T extends EventType> = T extends EventType ? Envelope & { type: T; payload: Payload<T> } : never;

/** A recorded fact about a session. */
export type RuntimeEvent = EventOf<EventType>;

type WithData<V> = V extends (infer P)[] ? (P extends MediaPart ? NewMediaPart : P)[] : V;

/** A payload as it is appended: its media carry their bytes. */
export type NewPayload<T extends EventType> = {
  [K in keyof Payload<T>]: K extends "content" | "system" ? WithData<Payload<T>[K]> : Payload<T>[K];
};

/** The types that only the ledger itself records. */
export const OWN_TYPES = [
  "session.started",
  "payload.erased",
  "message.revised",
  "context.revised",
  "history.sent",
] as const;

/** An event to append. */
export type NewEvent<T extends EventType = Exclude<EventType, (typeof OWN_TYPES)[number]>> = T extends EventType
  ? { type: T; payload: NewPayload<T>; actor?: string; causedBy?: string }
  : never;

/** Whether this release knows the event's type, in that version. */
export function isKnown<E extends RawEvent>(event: E): event is E & { type: EventType } {
  return isEventType(event.type) && event.version >= 1 && event.version <= versionOf(event.type);
}

/** Events that have been validated. Every projector reads the same events, so each is checked only once. */
const valid = new WeakSet<RawEvent>();

/**
 * Validates a stored event and upcasts its payload to the latest version. An unknown event gives `undefined` if it is
 * marked ignorable. Otherwise it throws, because a projection that skipped it would be silently wrong.
 */
export function interpret(event: RawEvent, session: string): RuntimeEvent | undefined {
  const where = (): string => `Event ${event.seq} of session ${quote(session)}`;
  if (!isKnown(event)) {
    if (event.ignorable) return undefined;
    const what = `${quote(event.type)}, version ${event.version}`;
    throw new RunledgerError(
      "unknown_event",
      `${where()} has a type that this release does not know (${what}). Upgrade runledger.`,
    );
  }
  if (event.erased) return { ...event, payload: standIn(event.type, event.structure) } as RuntimeEvent;
  const payload = upcast(event.type, event.version, event.payload);
  const checked = valid.has(event) ? undefined : PAYLOADS[event.type].safeParse(payload);
  if (checked?.success) valid.add(event);
  if (!checked?.error) return (payload === event.payload ? event : { ...event, payload }) as RuntimeEvent;
  const { path, message } = firstProblem(checked.error.issues);
  throw new RunledgerError(
    "unknown_event",
    `${where()} is not a ${event.type} that this release knows (${formatPath("payload", path)}: ${message}). Upgrade runledger.`,
  );
}
