import {
  closingQuote,
  type EventType,
  findNonJson,
  isJsonObject,
  type JsonObject,
  type NewPart,
  type ReasoningPart,
} from "@runledger/events";

// Payloads come here before they are validated. Whatever has the wrong shape is left as it is, and is then refused.

export type Change = (text: string) => string;
type Rule = (value: unknown, change: Change) => unknown;

/** A JSON string that is followed by this is a key, not a value. */
const COLON = /\s*:/y;
/** The keywords of a JSON Schema that hold prose or values. The others give it its structure. */
const SCHEMA_TEXTS = new Set(["title", "description", "$comment", "default", "example", "examples", "const", "enum"]);
/** The keywords under which a key is a name, even one that is spelled like a keyword. */
const SCHEMA_MAPS = new Set(["properties", "patternProperties", "$defs", "definitions", "dependentSchemas"]);

const text: Rule = (value, change) => (typeof value === "string" ? change(value) : value);

function mapMembers(object: JsonObject, map: (key: string, value: unknown) => unknown): object {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(key, value)]));
}

const strings: Rule = (value, change) => {
  if (Array.isArray(value)) return value.map((each) => strings(each, change));
  return isJsonObject(value) ? mapMembers(value, (_, each) => strings(each, change)) : text(value, change);
};

const schema: Rule = (value, change) => {
  if (Array.isArray(value)) return value.map((each) => schema(each, change));
  if (!isJsonObject(value)) return value;
  return mapMembers(value, (key, each) => {
    if (SCHEMA_TEXTS.has(key)) return strings(each, change);
    const isMap = SCHEMA_MAPS.has(key) && isJsonObject(each);
    return isMap ? mapMembers(each, (_, named) => schema(named, change)) : schema(each, change);
  });
};

/** Skips a circular or too deeply nested value, on which a recursive rule would never end. */
function ifJson(rule: Rule): Rule {
  return (value, change) => (findNonJson(value) ? value : rule(value, change));
}

const json = ifJson(strings);

function fields(rules: Readonly<Record<string, Rule>>): Rule {
  return (value, change) =>
    isJsonObject(value)
      ? mapMembers(value, (key, each) => (Object.hasOwn(rules, key) ? rules[key]?.(each, change) : each))
      : value;
}

function list(rule: Rule): Rule {
  return (value, change) => (Array.isArray(value) ? value.map((each) => rule(each, change)) : value);
}

/** Changes the string values in a call's arguments, and keeps every other byte, so that JSON stays JSON. */
export function changeArguments(call: { arguments: string; freeform?: true }, change: Change): string {
  const { arguments: written, freeform } = call;
  return freeform || !isJsonText(written) ? change(written) : changeStrings(written, (each) => change(each));
}

/** `change` also gets how many characters the string takes between its quotes. */
function changeStrings(written: string, change: (text: string, writtenLength: number) => string): string {
  let changed = "";
  let done = 0;
  // A pattern for a whole string would run out of stack on millions of escapes.
  for (let start = written.indexOf('"'), end = 0; start !== -1; start = written.indexOf('"', end)) {
    end = closingQuote(written, start) + 1;
    COLON.lastIndex = end;
    if (COLON.test(written)) continue;
    const before: string = JSON.parse(written.slice(start, end));
    const after = change(before, end - start - 2);
    if (after === before) continue;
    changed += written.slice(done, start) + JSON.stringify(after);
    done = end;
  }
  return changed + written.slice(done);
}

/** A tool's value is recorded as JSON text, whose escapes would hide a secret from a hook that looks for it as it is. */
function changeEscaped(written: string, change: Change): string {
  if (!written.includes("\\") || !isJsonText(written)) return written;
  return changeStrings(written, (each, length) => (each.length < length ? change(each) : each));
}

function isJsonText(candidate: string): boolean {
  try {
    JSON.parse(candidate);
    return true;
  } catch {
    return false;
  }
}

/** Signed reasoning must not be changed. Any native field may be a signature, except `field`, which only names its source. */
function isSigned({ native }: ReasoningPart): boolean {
  return Object.keys(native?.fields ?? {}).some((key) => key !== "field");
}

const part: Rule = (value, change) => {
  const each = isJsonObject(value) ? (value as NewPart) : undefined;
  if (each?.type === "text" || (each?.type === "reasoning" && !isSigned(each)))
    return { ...each, text: text(each.text, change) };
  if (each?.type !== "call" || typeof each.arguments !== "string") return value;
  const changed = changeArguments(each, change);
  return changed === each.arguments ? each : { ...each, arguments: changed, redacted: true };
};

const parts = list(part);
const content: Rule = (value, change) => parts(text(value, change), change);
const message = fields({ content });
const result: Rule = (value, change) => message(value, (each) => change(changeEscaped(each, change)));
const input: Rule = (value, change) =>
  typeof value === "string" ? changeArguments({ arguments: value }, change) : value;
const explained = fields({ reason: text });
const quoting = { quotes: list(fields({ text, reply: text })), decisions: list(text) };
const tool = fields({ description: text, parameters: ifJson(schema) });

/** The text in each type's payload. Only what is named here is changed, so opaque state never is. */
const RULES: Record<EventType, Rule | undefined> = {
  "session.started": fields({ metadata: json }),
  "session.described": fields({ title: text, metadata: json }),
  "session.configured": fields({ system: content, tools: list(tool) }),
  "user.message": message,
  "system.message": message,
  // These are made from a caller's request, which is redacted as it is taken apart.
  "message.revised": message,
  "history.sent": undefined,
  "context.revised": undefined,
  // A recipe must stay what was sent, or the request could not be reproduced.
  "model.requested": undefined,
  "model.responded": message,
  "model.failed": fields({ message: text, raw: json }),
  "tool.started": fields({ input }),
  "tool.finished": result,
  "approval.requested": explained,
  "approval.resolved": explained,
  "context.pruned": undefined,
  "summary.prepared": fields({ summary: text }),
  "context.compacted": fields({
    summary: text,
    files: list(text),
    calls: list(text),
    labels: list(list(text)),
    ...quoting,
    unshown: fields(quoting),
    steps: list(text),
    terms: list(list(text)),
  }),
  "context.pinned": explained,
  "context.excluded": explained,
  "context.rewound": explained,
  "context.reverted": explained,
  "payload.erased": explained,
  custom: fields({ data: json }),
};

/** A copy of a payload, or of some of its fields, with each of its texts changed. */
export function changeTexts<P>(type: EventType, payload: P, change: Change): P {
  return (RULES[type]?.(payload, change) ?? payload) as P;
}
