// Keeps what was erased out of a caller's request, which may go on holding it for as long as the client lives.

import {
  erasedFor,
  erasedTools,
  isMarked,
  isWhole,
  MIN_MOVED_LENGTH,
  markedTexts,
  STAND_IN,
  warnOfResent,
  withBareTools,
  withoutErasedTexts,
} from "@runledger/agent";
import { type SessionWriter, sessionOf } from "@runledger/engine";
import { type ContentPart, callsOf, type Json, type JsonObject, partsOf, standIn } from "@runledger/events";
import {
  type AssistantMessage,
  capabilitiesOf,
  type MessageEdit,
  messagesOfUnit,
  Patcher,
  type Unit,
} from "@runledger/formats";
import {
  type Config,
  type Erased,
  type KnownTurn,
  messageFingerprint,
  messagesIn,
  type Wording,
  wordingOf,
} from "@runledger/projections";
import type { Aligner, Pair } from "./align.ts";
import type { Stored } from "./changes.ts";
import { samePrompt, sameSystem } from "./prompt.ts";
import {
  bodyWith,
  NO_HOOK,
  parsedOf,
  type SentMessage,
  type SentRequest,
  type SentUnit,
  takeRequest,
} from "./request.ts";

const texts = new WeakMap<SentMessage, string[]>();

function isSameAs({ dialect }: SentRequest, message: SentMessage, erased: Erased): boolean {
  if (message.role !== erased.role || !message.source) return false;
  const known = texts.get(message) ?? markedTexts(message.role, parsedOf(dialect, message).content);
  texts.set(message, known);
  return isWhole(known, erased);
}

/**
 * Gives each erased user or system message the fingerprint of the request's copy of it, so that it is matched like any
 * other. Different words in its place then count as an edit. An erased answer or tool result is matched by position
 * alone, as is a message without a short fingerprint.
 */
export function recognised(request: SentRequest, turns: KnownTurn[], erased: readonly Erased[] = []): KnownTurn[] {
  const spoken = new Map(erased.flatMap((each) => (isSpoken(each) ? [[each.seq, each]] : [])));
  if (spoken.size === 0) return turns;
  const worded = (wording: Wording): Wording => {
    const mark = spoken.get(wording.seq);
    if (!mark) return wording;
    const same = request.turns.find(({ message }) => isSameAs(request, message, mark))?.message;
    return { ...wording, fingerprint: same?.fingerprint ?? messageFingerprint("user", STAND_IN), recognised: true };
  };
  return turns.map((turn) => ({
    ...turn,
    recorded: worded(turn.recorded),
    revised: turn.revised && worded(turn.revised),
  }));
}

function isSpoken({ role }: Pick<Erased, "role">): boolean {
  return role === "user" || role === "system";
}

/** A unit with the words of an erasure in place of each message that was erased, and after them what is `kept` of it. */
export function withStandIns(
  { dialect, params }: SentRequest,
  { unit, messages }: SentUnit,
  isErased: (message: SentMessage) => boolean | undefined,
  kept?: ReadonlyMap<SentMessage, ContentPart[]>,
): Unit {
  if (!messages.some(isErased)) return unit;
  const patcher = new Patcher(dialect, {
    capabilities: capabilitiesOf(dialect, String(params.model ?? "")),
    params: {},
    media: () => new Uint8Array(),
  });
  const words = (type: "user.message" | "tool.finished"): MessageEdit & object => ({
    outcome: "ok",
    content: partsOf(standIn(type).content),
  });
  const [answer] = messagesOfUnit(dialect, unit);
  const calls = callsOf(answer?.content ?? []).map(({ id, name, freeform }) => ({
    type: "call" as const,
    id,
    name,
    freeform,
    arguments: "{}",
  }));
  const step: AssistantMessage = {
    role: "assistant",
    content: [...words("user.message").content, ...calls],
    results: calls.map(() => words("tool.finished")),
  };
  const edits = messages.map((message): MessageEdit => {
    if (!isErased(message)) return "keep";
    const { outcome, content } = words(message.role === "tool" ? "tool.finished" : "user.message");
    return { outcome, content: [...content, ...(kept?.get(message) ?? [])] };
  });
  return answer?.role === "assistant" ? patcher.step(step).answer : patcher.edit(unit, edits);
}

/** The request with these units and fields. It is the same object if they are its own. */
function changed(request: SentRequest, units: readonly Unit[], fields: JsonObject = {}): SentRequest {
  const { dialect, body } = request;
  const isSame =
    units.every((unit, at) => unit === request.units[at]?.unit) &&
    Object.entries(fields).every(([field, value]) => value === body[field]);
  if (isSame) return request;
  return takeRequest(dialect, { ...bodyWith(request, units), ...fields }, NO_HOOK);
}

/**
 * The request without the erased parts of its system prompt and tools. If `config` still holds that prompt, the
 * operator left that copy, and it stays.
 */
function withoutErasedIn(request: SentRequest, erased: readonly Erased[], config?: Config): SentRequest {
  const { body, fields, units, leading, tools = [], unredacted } = request;
  const inSystem = config && sameSystem(request, config) ? [] : erased;
  const values = fields.map(({ field }): [string, Json] => {
    const value = body[field] as Json;
    return [
      field,
      field === "tools" ? withBareTools(value, erasedTools(tools, erased)) : withoutErasedTexts(value, inSystem),
    ];
  });
  const opened = units.map(({ unit }, at) => (at < leading ? withoutErasedTexts(unit, inSystem) : unit));
  const clean = changed(request, opened, Object.fromEntries(values));
  if (clean === request || !unredacted) return clean;
  // Its messages may still be taken from before the redaction hook, but its prompt may not.
  const withMessages = (): SentRequest => ({
    ...clean,
    units: [...clean.units.slice(0, leading), ...unredacted().units.slice(leading)],
  });
  return { ...clean, unredacted: withMessages };
}

export async function withoutErasedPrompt(writer: SessionWriter, request: SentRequest): Promise<SentRequest> {
  const erased = await erasedFor(writer);
  if (erased.length === 0) return request;
  const { config } = (await writer.transcript()).view;
  const clean = withoutErasedIn(request, erased, config);
  if (clean !== request && !samePrompt(clean, config)) warnOfResent(writer);
  return clean;
}

/** Takes out erased messages and quotations of them. Each erasure removes one message, so the same words said again are new. */
function withoutErasedAmong(
  request: SentRequest,
  suspectsFor: (message: SentMessage) => readonly Erased[],
): SentRequest {
  const spent = new Set<Erased>();
  const units = request.units.map((sent) => {
    const found = new Map<SentMessage, ContentPart[]>();
    const quoted: Erased[] = [];
    for (const message of sent.messages) {
      const suspects = suspectsFor(message);
      const same = suspects.filter((each) => isSameAs(request, message, each));
      const unspent = same.find((each) => isDistinct(each) && !spent.has(each));
      if (unspent) {
        spent.add(unspent);
        found.set(message, []);
      } else if (isSpoken(message) && suspects.length > same.length) {
        const others = suspects.filter((each) => !same.includes(each));
        const words = besideErasedMedia(request, message, others);
        if (words) found.set(message, words);
        quoted.push(...others);
      }
    }
    return withoutErasedTexts(
      withStandIns(request, sent, (message) => found.has(message), found),
      quoted,
    );
  });
  return changed(request, units);
}

/** The words of a message, if it has other words around a picture or a file that was erased. */
function besideErasedMedia(
  { dialect }: SentRequest,
  message: SentMessage,
  erased: readonly Erased[],
): ContentPart[] | undefined {
  const { content } = parsedOf(dialect, message);
  const parts = typeof content === "string" ? [] : content;
  const media = markedTexts(
    "user",
    parts.filter(({ type }) => type === "media"),
  );
  if (!erased.some(({ parts: marks, salt }) => marks.some((mark) => media.some((each) => isMarked(each, mark, salt)))))
    return undefined;
  return parts.flatMap((part) => (part.type === "text" ? [{ type: "text", text: part.text }] : []));
}

function isDistinct({ parts }: Erased): boolean {
  return parts.reduce((sum, [length]) => sum + length, 0) >= MIN_MOVED_LENGTH;
}

/** A request that is not matched with any conversation, without whatever of it was erased in the session. */
export async function withoutAnyErased(writer: SessionWriter, request: SentRequest): Promise<SentRequest> {
  const erased = await erasedFor(writer);
  if (erased.length === 0) return request;
  return withoutErasedAmong(withoutErasedIn(request, erased), () => erased);
}

/** How a request was matched. The events after `seq` are those that it would add. */
export interface Matching {
  aligner: Aligner;
  pairs: readonly Pair[];
  stored: ReadonlyMap<SentMessage, Stored>;
  seq: number;
  supplied: boolean;
}

/** A request without the erased messages that it holds away from their places: after an edit, or in another thread. */
export async function withoutMovedErased(
  writer: SessionWriter,
  request: SentRequest,
  { aligner, pairs, stored, seq, supplied }: Matching,
): Promise<SentRequest> {
  const erased = await erasedFor(writer);
  if (erased.length === 0) return request;
  const { log } = writer;
  const { sent, known } = aligner;
  // A plain fork continues the conversation, so inherited erasures are its own. A thread may quote them anywhere.
  const isThread = (await sessionOf(writer.events, log)) !== log;
  const isOwn = (each: Erased): boolean => each.seq !== undefined && (!isThread || log.ownerOf(each.seq) === log.uid);
  const placed = new Set([...stored.values()].flatMap((each) => (each.erased ? [each.source] : [])));
  const missing = erased.filter((each) => !(isOwn(each) && (supplied || placed.has(each.seq ?? 0))));

  // The same words after the last answer are a new message, if the erased one came before that answer.
  const last = sent.findLastIndex(({ message }) => message.role === "assistant");
  const [, shared = 0] = pairs.find(([at]) => at === last) ?? [];
  const earlier = new Set(
    known.slice(0, shared).flatMap((turn) => messagesIn(turn).map((each) => wordingOf(each).seq)),
  );
  const latest = new Set(sent.slice(Math.max(last, 0)).flatMap(({ message, results }) => [message, ...results]));
  const ids = new Map(known.flatMap(messagesIn).map((each) => [each.seq, each.id]));

  return withoutErasedAmong(request, (message) => {
    const { seq: at = 0, source = Infinity, erased: isInPlace } = stored.get(message) ?? {};
    return missing.filter((each) => {
      if (source > seq) return !(isOwn(each) && latest.has(message) && earlier.has(each.seq ?? 0));
      // A stored copy stays until the operator erases it, but one in a thread is no longer sent.
      return !isInPlace && isThread && each.seq === undefined && (ids.get(at) ?? "") < each.recordedIn;
    });
  });
}
