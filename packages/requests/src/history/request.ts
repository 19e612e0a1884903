import { readToolName } from "@runledger/context";
import { Redactor, redactedMessages, redactedPrompt } from "@runledger/engine";
import {
  callsOf,
  type Dialect,
  isJsonObject,
  type Json,
  type JsonObject,
  parseExact,
  stringifyExact,
} from "@runledger/events";
import {
  historyKeyOf,
  holdsInstructions,
  layoutOf,
  messagesOfUnit,
  objectsOf,
  type ParsedMessage,
  type ParsedRequest,
  parseRequest,
  type Unit,
  unitsOf,
} from "@runledger/formats";
import {
  type CallFingerprint,
  type Config,
  callFingerprints,
  fingerprintOf,
  holdsCompaction,
  messageFingerprint,
} from "@runledger/projections";
import { LRUCache } from "lru-cache";

/** What matching needs of a message. */
interface Digest {
  role: ParsedMessage["role"];
  fingerprint: string;
  calls: CallFingerprint[];
  /** It is a system message, or where a harness keeps its project's instructions. */
  instructs?: boolean;
  /** It holds a provider's compaction. */
  compacts?: boolean;
  /** Which call a result names. */
  callId?: string;
  name?: string;
}

/** Part of a body as JSON text: a field, or a unit of its history. */
export interface Written {
  text: string;
  fingerprint: string;
}

export interface SentUnit extends Written {
  unit: Unit;
  /** None for a unit that is part of the system prompt. */
  messages: SentMessage[];
}

export interface SentMessage extends Digest {
  /** Absent for a step that the caller did not send, though it sent results of it. */
  source?: { unit: SentUnit; index: number };
}

/** A message, and for an answer the result of each of its calls. A `tool` turn is a result whose call was not sent. */
export interface SentTurn {
  message: SentMessage;
  results: (SentMessage | undefined)[];
}

/** A caller's request, taken apart. All of it is redacted. */
export interface SentRequest extends Pick<ParsedRequest, "system" | "tools" | "params"> {
  dialect: Dialect;
  body: JsonObject;
  /** The fields that hold its system prompt and its tools. */
  fields: (Written & { field: string })[];
  units: SentUnit[];
  /** How many units open the history as its system prompt. */
  leading: number;
  turns: SentTurn[];
  /** The request as it was before the redaction hook, if there is one. */
  unredacted?(): SentRequest;
}

export const NO_HOOK = new Redactor();

/** Cached, because a caller resends nearly all of its history, and hashing a message costs less than parsing it. */
const digests = new WeakMap<Redactor, LRUCache<string, Digest[]>>();
const CACHED_DIGESTS = 32_768;

export function written(value: unknown): Written {
  const text = stringifyExact(value);
  return { text, fingerprint: fingerprintOf(text) };
}

/** Takes a body of plain JSON apart. It throws `invalid_input` if that is not a request in the dialect. */
export function takeRequest(dialect: Dialect, given: JsonObject, redactor: Redactor): SentRequest {
  const key = historyKeyOf(dialect, given);
  const all = unitsOf(dialect, given[key], key);
  const parsePrompt = (body: JsonObject): ParsedRequest => parseRequest(dialect, body);
  const others = all.findIndex(([item]) => !isSystemPrompt(dialect, key, item));
  const leading = others === -1 ? all.length : others;
  const opening = redactedPrompt({ ...given, [key]: all.slice(0, leading).flat() }, parsePrompt, redactor);
  const { system, tools, params } = parsePrompt(opening);
  const body = { ...opening, [key]: given[key] };

  let position = leading;
  const units = [
    ...[opening[key] ?? []].flat().map((item): SentUnit => ({ unit: [item], ...written([item]), messages: [] })),
    ...all.slice(leading).map((unit) => {
      position += unit.length;
      return takeUnit(dialect, unit, `${key}[${position - unit.length}]`, redactor);
    }),
  ];
  const fields = [...layoutOf(dialect).systemKeys, "tools"]
    .filter((field) => body[field] !== undefined)
    .map((field) => ({ field, ...written(body[field]) }));
  const unredacted = redactor.isActive ? () => takeRequest(dialect, given, NO_HOOK) : undefined;
  return withUnits({ dialect, body, system, tools, params, fields, leading, unredacted }, units);
}

export function withUnits(request: Omit<SentRequest, "units" | "turns">, units: SentUnit[]): SentRequest {
  return { ...request, units, turns: turnsOf(units.flatMap(({ messages }) => messages)) };
}

/** A request's body with these units as its history. */
export function bodyWith({ dialect, body }: SentRequest, units: readonly Unit[]): JsonObject {
  const key = historyKeyOf(dialect, body);
  const items = units.flat();
  return { ...body, [key]: Array.isArray(body[key]) || items.length !== 1 ? items : (items[0] as Json) };
}

/** A request's body as the redaction hook leaves it, if that has changed anything. */
export function redactedBody(request: SentRequest): JsonObject | undefined {
  const fingerprints = ({ fields, units }: SentRequest): string =>
    [...fields, ...units].map(({ fingerprint }) => fingerprint).join();
  const given = request.unredacted?.();
  if (!given || fingerprints(given) === fingerprints(request)) return undefined;
  const units = request.units.map(({ unit }) => unit);
  return bodyWith(request, units);
}

function isSystemPrompt(dialect: Dialect, key: string, item: Json | undefined): boolean {
  if (!isJsonObject(item) || (item.role !== "system" && item.role !== "developer")) return false;
  return parseRequest(dialect, { [key]: [item] }).messages.length === 0;
}

function takeUnit(dialect: Dialect, given: Unit, path: string, redactor: Redactor): SentUnit {
  const cache = digests.get(redactor) ?? new LRUCache<string, Digest[]>({ max: CACHED_DIGESTS });
  digests.set(redactor, cache);
  const taken: SentUnit = { unit: given, ...written(given), messages: [] };
  const key = dialect + taken.fingerprint;
  let known = cache.get(key);
  if (!known) {
    const text = redactedMessages(taken.text, given, (unit) => messagesOfUnit(dialect, unit, path), redactor);
    const isClean = text === taken.text;
    if (!isClean) Object.assign(taken, { unit: parseExact(text), text, fingerprint: fingerprintOf(text) });
    known = messagesOfUnit(dialect, taken.unit, path).map(digestOf);
    if (isClean) cache.set(key, known);
  }
  taken.messages = known.map((digest, index) => ({ ...digest, source: { unit: taken, index } }));
  return taken;
}

function digestOf(message: ParsedMessage): Digest {
  const { role, content } = message;
  const digest = { role, fingerprint: messageFingerprint(role, content), calls: callFingerprints(callsOf(content)) };
  if (message.role === "tool") return { ...digest, callId: message.callId, name: message.name };
  const instructs = role === "system" || (role === "user" && holdsInstructions(content));
  return { ...digest, instructs, compacts: holdsCompaction(content) };
}

/** A message of the caller's in neutral terms. */
export function parsedOf(dialect: Dialect, { source }: SentMessage): ParsedMessage {
  const parsed = source && messagesOfUnit(dialect, source.unit.unit)[source.index];
  if (!parsed) throw new Error("a message that was not sent has no content");
  return parsed;
}

/** Whether a result is that of a call. Where either lacks an id, they pair by name and position. */
export function isResultOf(result: SentMessage, call: CallFingerprint): boolean {
  return result.callId !== undefined && call.id !== undefined
    ? result.callId === call.id
    : (result.name ?? call.name) === call.name;
}

function turnsOf(messages: readonly SentMessage[]): SentTurn[] {
  const turns: SentTurn[] = [];
  const open = new Set<SentTurn>();
  for (const message of messages) {
    const indexIn = (turn: SentTurn): number =>
      turn.message.calls.findIndex((call, at) => !turn.results[at] && isResultOf(message, call));
    // Ids are reused, so a result belongs to the latest step that has such a call open.
    const step = message.role === "tool" ? [...open].findLast((turn) => indexIn(turn) !== -1) : undefined;
    const turn = step ?? { message, results: message.calls.map(() => undefined) };
    if (step) step.results[indexIn(step)] = message;
    else turns.push(turn);
    if (turn.results.includes(undefined)) open.add(turn);
    else open.delete(turn);
  }
  return turns;
}

/** The tools that a request declares, in its `tools` or among its history's items. */
function declaredIn({ dialect, body, units }: SentRequest): JsonObject[] {
  const inHistory = dialect === "openai-responses" ? units.flatMap(({ unit }) => objectsOf(unit)) : [];
  return [body, ...inHistory].flatMap(({ tools }) => objectsOf([tools ?? []].flat()));
}

/** Whether a request declares a tool for the application to run. */
export function declaresTools(request: SentRequest): boolean {
  return declaredIn(request).some(layoutOf(request.dialect).isFunction);
}

/** The name that Read has beside a request's tools, under a session's settings. */
export function readNameFor(request: SentRequest, { readTool }: Config): string | undefined {
  // Our Read calls are recognised by name alone, so Read must also avoid names in a namespace or declared in the
  // history.
  const names = declaredIn(request).flatMap((tool) => [tool, ...objectsOf(tool.tools)].map(({ name }) => name));
  const taken = names.flatMap((name) => (typeof name === "string" ? [{ name, parameters: {} }] : []));
  return readToolName({ tools: [...(request.tools ?? []), ...taken], readTool });
}
