import { parsedIfJson } from "@runledger/adapters/gateway";
import {
  digitsOf,
  hasCode,
  isJsonObject,
  type Json,
  type JsonObject,
  type NewPart,
  type Part,
  partsOf,
  sha256,
} from "@runledger/events";
import { layoutOf, messagesOfUnit, objectOf, type ParsedMessage, type Unit } from "@runledger/formats";
import type { Ignored, Path } from "./ignore.ts";
import type { Request } from "./request.ts";
import { withResultsAs } from "./result-order.ts";

export interface Difference {
  path: Path;
  /** What stands there, in a person's words, such as "the system prompt". */
  what?: string;
  /** `undefined` where one of the two has nothing. */
  expected: Json | undefined;
  got: Json | undefined;
}

/** These say how the answer is to be delivered, not what it is. */
const DELIVERY = ["stream", "stream_options", "includeRawChunks"];
const [API, SYSTEM] = ["the API", "the system prompt"];

/** An answer's words and calls. Clients put a stream together in ways of their own, and add fields to it. */
export function gistOf(content: string | readonly (Part | NewPart)[]): Json {
  const words = { text: "", reasoning: "" };
  const others: Json[] = [];
  for (const part of partsOf(content as string | Part[])) {
    if (part.type === "text" || part.type === "reasoning") words[part.type] += part.text;
    else if (part.type === "call")
      others.push({ name: part.name, id: part.id, input: parsedIfJson(part.arguments) as Json });
    else others.push(part.type);
  }
  return { ...words, others };
}

/** Where a request differs from its recording. What a model would read first comes first. */
export function* differencesOf(expected: Request, got: Request, ignored: Ignored): Generator<Difference, void> {
  if (expected.dialect !== got.dialect) {
    yield { path: [], what: API, expected: expected.dialect, got: got.dialect };
    return;
  }
  if (got.history && expected.history && got.history !== expected.history)
    yield { path: [], what: "the option history", expected: expected.history, got: got.history };
  const { systemKeys } = layoutOf(got.dialect);
  const isSystem = (key: string): boolean =>
    systemKeys.includes(key) || (key === "system" && got.earlier !== undefined);
  for (const key of Object.keys({ ...expected.fields, ...(!expected.isPartial && got.fields) })) {
    if (DELIVERY.includes(key) || (isSystem(key) && ignored.hasPart("system"))) continue;
    if (key === "tools" && ignored.hasPart("tools")) continue;
    for (const difference of inMember(expected.fields, got.fields, [key], ignored))
      yield {
        ...difference,
        what: isSystem(key) ? SYSTEM : key === "tools" ? toolAt(difference.path, expected, got) : undefined,
      };
  }
  if (!ignored.hasPart("system"))
    for (const difference of inValue([...expected.leading], [...got.leading], [got.historyKey], ignored))
      yield { ...difference, what: SYSTEM };
  yield* inHistory(expected, got, ignored);
}

function* inHistory(expected: Request, got: Request, ignored: Ignored): Generator<Difference, void> {
  const { contentKey } = layoutOf(got.dialect);
  const units = withResultsAs(expected.units, got.units, contentKey);
  const unredacted = withResultsAs(expected.units, got.unredacted ?? [], contentKey);
  let index = got.earlier ?? got.leading.length;
  for (let at = 0; at < Math.max(expected.units.length, got.units.length); at++) {
    const [one = [], other = []] = [expected.units[at], units[at]];
    const found = inUnit(expected, one, other, index, ignored);
    const plain = unredacted[at];
    const isSame = found.length === 0 || (plain && inUnit(expected, one, plain, index, ignored).length === 0);
    index += other.length || one.length;
    if (isSame) continue;
    const what = describe(messagesIn(got, other.length > 0 ? other : one), got, at);
    for (const difference of found) yield { ...difference, what };
  }
}

/** `index` is that of the unit's first item in the history. */
function inUnit(request: Request, expected: Unit, got: Unit, index: number, ignored: Ignored): Difference[] {
  if (expected === got) return [];
  const items = Array.from({ length: Math.max(expected.length, got.length) }, (_, at) => at);
  const found = items.flatMap((at) => [...inValue(expected[at], got[at], [request.historyKey, index + at], ignored)]);
  return found.length > 0 && saysTheSame(request, expected, got, ignored) ? [] : found;
}

function messagesIn({ dialect, earlier }: Request, unit: Unit): ParsedMessage[] {
  if (earlier !== undefined) return unit as unknown as ParsedMessage[];
  try {
    return messagesOfUnit(dialect, unit);
  } catch (error) {
    if (hasCode(error, "invalid_input")) return [];
    throw error;
  }
}

/** Whether two units differ only in the form of an answer, or in messages that are ignored. */
function saysTheSame(request: Request, expected: Unit, got: Unit, ignored: Ignored): boolean {
  const isIgnored = ({ role }: ParsedMessage): boolean =>
    (role === "tool" && ignored.hasPart("results")) || (role === "system" && ignored.hasPart("system"));
  const bytes = (_: string, value: unknown): unknown => (value instanceof Uint8Array ? sha256(value) : value);
  const gist = (message: ParsedMessage): Json => {
    if (isIgnored(message)) return message.role;
    return message.role === "assistant" ? gistOf(message.content) : JSON.parse(JSON.stringify(message, bytes));
  };
  const [one, other] = [messagesIn(request, expected), messagesIn(request, got)];
  if (!other.some((message) => message.role === "assistant" || isIgnored(message))) return false;
  const answer = request.answers?.get(expected);
  const forms = [one.map(gist), ...(answer ? [[answer]] : [])];
  return forms.some((form) => inValue(form, other.map(gist), [], ignored).next().done);
}

function describe(messages: readonly ParsedMessage[], request: Request, at: number): string | undefined {
  const [first] = messages;
  if (first?.role !== "tool")
    return first && { user: "a user message", system: "a system message", assistant: "an answer" }[first.role];
  if (messages.length > 1) return "the results of a step";
  const calls = request.units
    .slice(0, at)
    .flatMap((unit) => messagesIn(request, unit))
    .flatMap(({ content }) => partsOf(content as string | Part[]));
  const call = calls.findLast((part) => part.type === "call" && part.id === first.callId);
  const name = first.name ?? (call?.type === "call" ? call.name : undefined);
  return name === undefined ? "a tool's result" : `the result of ${name}`;
}

function toolAt(path: Path, ...requests: Request[]): string | undefined {
  for (const { fields } of requests) {
    let value: unknown = fields;
    for (const step of path) {
      value = Object(value)[step];
      const { name } = objectOf(objectOf(value).function ?? value);
      if (typeof name === "string") return `the tool ${name}`;
    }
  }
  return undefined;
}

/** Numbers are compared here, because only their holder knows the digits that parsing has rounded. */
function* inMember(one: object, other: object, path: Path, ignored: Ignored): Generator<Difference, void> {
  const key = String(path.at(-1));
  const [expected, got] = [one, other].map((holder): Json | undefined => {
    const digits = digitsOf(holder, key);
    if (digits !== undefined && /^-?\d{16,}$/.test(digits)) return digits;
    return Object.hasOwn(holder, key) ? Reflect.get(holder, key) : undefined;
  });
  yield* inValue(expected, got, path, ignored);
}

/** The order of keys does not count, and a field that is `null` is the same as none. */
export function* inValue(
  expected: Json | undefined,
  got: Json | undefined,
  path: Path,
  ignored: Ignored,
): Generator<Difference, void> {
  if ((expected ?? null) === (got ?? null) || ignored.hasPath(path)) return;
  if (typeof expected === "string" && typeof got === "string") {
    const difference = { path, expected: ignored.masked(expected), got: ignored.masked(got) };
    if (difference.expected !== difference.got) yield difference;
  } else if (Array.isArray(expected) && Array.isArray(got)) {
    for (let at = 0; at < Math.max(expected.length, got.length); at++) {
      if (at in expected && at in got) yield* inMember(expected, got, [...path, at], ignored);
      else if (!ignored.hasPath([...path, at])) yield { path: [...path, at], expected: expected[at], got: got[at] };
    }
  } else if (isJsonObject(expected) && isJsonObject(got)) {
    for (const key of Object.keys({ ...expected, ...got } satisfies JsonObject))
      yield* inMember(expected, got, [...path, key], ignored);
  } else yield { path, expected: expected ?? undefined, got: got ?? undefined };
}

/** How many characters two texts share at their start, and after that at their end. */
export function sharedEnds(one: string, other: string): [start: number, end: number] {
  const shorter = Math.min(one.length, other.length);
  let [start, end] = [0, 0];
  while (start < shorter && one[start] === other[start]) start++;
  while (start + end < shorter && one.at(-1 - end) === other.at(-1 - end)) end++;
  return [start, end];
}

/** How far apart two requests are. Each field or message counts up to 1, and one that is only reworded counts less. */
export function distanceOf(differences: readonly Difference[], { historyKey }: Request): number {
  const parts = new Map<string, number>();
  for (const { path, what, expected, got } of differences) {
    const [one, other] = [JSON.stringify(expected) ?? "", JSON.stringify(got) ?? ""];
    const [start, end] = sharedEnds(one, other);
    const part = path.slice(0, path[0] === historyKey ? 2 : 1).join();
    const weight = what === API ? Number.MAX_SAFE_INTEGER : 1 - (start + end) / Math.max(one.length, other.length);
    parts.set(part, Math.max(parts.get(part) ?? 0, weight));
  }
  return [...parts.values()].reduce((sum, weight) => sum + weight, 0);
}
