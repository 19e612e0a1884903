// What a span says, whether it is made as the session runs or from its ledger afterwards.
import { sessionOf, type TelemetryOptions, threadPrefix } from "@runledger/engine";
import { RunledgerError } from "@runledger/events";
import type { EventLedger, SessionLog } from "@runledger/ledger";

export type AttributeValue = string | number | boolean | string[];
export type Attributes = Record<string, AttributeValue | undefined>;

export interface SpanDescription {
  name: string;
  kind: "client" | "internal";
  attributes: Attributes;
  /** `type` is one of a few words. `message` may quote the conversation, so it counts as content. */
  error?: { type: string; message?: string };
}

/** Every text of the conversation passes through this on its way to a span. */
export type Mask = (text: string) => string;

/** The `error.type` of a request or a run whose end is not in the ledger. */
export const UNKNOWN_OUTCOME = "unknown_outcome";

const MAX_MESSAGE_LENGTH = 2000;

/** The application's mask, if it has one. What it gives is fit for OTLP, which takes no lone surrogate. */
export function maskOf({ mask = (text) => text }: TelemetryOptions): Mask {
  return (text) => {
    let masked: unknown;
    try {
      masked = mask(text);
    } catch (cause) {
      // Its own message may quote the text.
      throw new RunledgerError("invalid_input", "The `mask` function of the spans threw.", { cause });
    }
    if (typeof masked === "string") return masked.toWellFormed();
    if (masked instanceof Promise) masked.catch(() => undefined);
    throw new RunledgerError(
      "invalid_input",
      "The `mask` function of the spans must return a string, not a promise or anything else.",
    );
  };
}

/** It is masked first, since half a key would not be recognised. */
export function errorMessage(text: string, mask: Mask): string {
  return mask(text).slice(0, MAX_MESSAGE_LENGTH).toWellFormed();
}

/** A span's name, which is its operation and what that is done to. */
export function spanName(operation: string, subject: string | undefined): string {
  return subject ? `${operation} ${subject}`.toWellFormed() : operation;
}

/** Which session a span is from. The threads of a session are one conversation with it. */
export async function sessionAttributes(events: EventLedger, log: SessionLog, mask: Mask): Promise<Attributes> {
  const owner = await sessionOf(events, log);
  return {
    "gen_ai.conversation.id": mask(owner.name),
    "runledger.session": mask(log.name),
    "runledger.thread": owner === log ? undefined : mask(log.name.slice(threadPrefix(owner.name).length)),
  };
}

/** The attributes that have a value, as they go on a span. */
export function attributesOf({
  attributes,
  error,
}: Pick<SpanDescription, "attributes" | "error">): Record<string, AttributeValue> {
  const all = Object.entries<Attributes[string]>({ ...attributes, "error.type": error?.type });
  return Object.fromEntries(
    all.flatMap(([key, value]) =>
      value === undefined ? [] : [[key, typeof value === "string" ? value.toWellFormed() : value]],
    ),
  );
}
