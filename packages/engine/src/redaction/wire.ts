// The provider gets what is recorded, so the hook's changes to a message are made in the caller's own JSON too.
import {
  type EventType,
  type JsonObject,
  parseExact,
  partsOf,
  RunledgerError,
  spokenText,
  stringifyExact,
} from "@runledger/events";
import type { ParsedMessage, ParsedRequest, Unit } from "@runledger/formats";
import { changeTexts } from "./fields.ts";
import type { Redactor } from "./redactor.ts";

const EVENT_TYPES = {
  user: "user.message",
  system: "system.message",
  assistant: "model.responded",
  tool: "tool.finished",
} as const;

/** Each text that the hook changes, and what it changes it to. */
type Changes = Map<string, string>;

/** The pairs of strings that differ between a value and its redacted copy. */
function changesBetween(before: unknown, after: unknown, changes: Changes = new Map()): Changes {
  if (typeof before === "string" && typeof after === "string" && before !== after) changes.set(before, after);
  else if (before !== after && typeof before === "object" && before !== null)
    for (const [key, each] of Object.entries(before)) changesBetween(each, Reflect.get(Object(after), key), changes);
  return changes;
}

/** `text` with each string that is changed, whether it stands there as a string or, like a call's arguments, as JSON. */
function withChanges(text: string, changes: Changes): string {
  let changed = text;
  for (const [before, after] of [...changes].sort(([a], [b]) => b.length - a.length)) {
    changed = changed.split(JSON.stringify(before)).join(JSON.stringify(after));
    if (/^[{[]"/.test(before)) changed = changed.split(before).join(asValue(after));
  }
  return changed;
}

/** A hook may have left text that is no longer JSON, where the dialect needs an object. */
function asValue(text: string): string {
  try {
    return stringifyExact(parseExact(text));
  } catch {
    return JSON.stringify({ output: text });
  }
}

/** A client may keep a streamed answer in pieces, with a secret cut in two. */
function piecewiseChanges({ role, content }: ParsedMessage, redactor: Redactor): Changes {
  const pieces = partsOf<{ type: string; text?: string }>(content).flatMap(({ type, text }) =>
    type === "text" && text ? [text] : [],
  );
  if (role !== "assistant" || pieces.length < 2) return new Map();
  const redact = (text: string): string => redactor.text("model.responded", text);
  const whole = redact(spokenText(content));
  if (pieces.map(redact).join("") === whole) return new Map();
  // The first piece takes all of it. A blank one could be refused, so the others keep a space.
  return new Map(pieces.map((piece, at): [string, string] => [piece, at === 0 ? whole : " "]).reverse());
}

/** The JSON text of a unit of a caller's history, as the hook leaves it. */
export function redactedMessages(
  text: string,
  unit: Unit,
  parse: (unit: Unit) => ParsedMessage[],
  redactor: Redactor,
): string {
  if (!redactor.isActive) return text;
  const changes: Changes = new Map();
  for (const message of parse(unit)) {
    const { content } = message;
    changesBetween({ content }, redactor.payload(EVENT_TYPES[message.role], { content }), changes);
    for (const [before, after] of piecewiseChanges(message, redactor)) changes.set(before, after);
  }
  if (changes.size === 0) return text;
  const changed = withChanges(text, changes);
  for (const { role, content } of parse(parseExact(changed) as Unit))
    refuseLeftOver(EVENT_TYPES[role], { content }, changes);
  return changed;
}

/** A body that holds no more than its system prompt and tools, as the hook leaves them. */
export function redactedPrompt(
  body: JsonObject,
  parse: (body: JsonObject) => ParsedRequest,
  redactor: Redactor,
): JsonObject {
  if (!redactor.isActive) return body;
  const { system, tools, params } = parse(body);
  const changes = changesBetween({ system, tools }, redactor.payload("session.configured", { system, tools }));
  const fields = Object.entries(body).map(([key, value]) => {
    const text = key in params || value === undefined ? "" : stringifyExact(value);
    const changed = withChanges(text, changes);
    return [key, changed === text ? value : parseExact(changed)];
  });
  return { ...body, ...Object.fromEntries(fields) };
}

/** Throws if a redacted text is still in the caller's JSON, from where it would be stored and sent. */
function refuseLeftOver(type: EventType, payload: object, changes: Changes): void {
  const results = new Set(changes.values());
  changeTexts(type, payload, (text) => {
    if (!changes.has(text) || results.has(text)) return text;
    throw new RunledgerError(
      "redaction_failed",
      `What the \`redact\` hook changed in a ${type} event could not be changed in the request, so nothing was stored or sent.`,
    );
  });
}
