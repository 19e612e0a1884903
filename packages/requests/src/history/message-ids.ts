// A caller's own ids for its messages. Where the ledger supplies the history, they say what a request goes back to.
import type { SessionReader } from "@runledger/engine";
import { type KnownTurn, placeOf, wordingOf } from "@runledger/projections";
import type { SentMessage, SentRequest } from "./request.ts";

export interface MessageIds {
  /** One for each item of the request's history. */
  items?: readonly (string | undefined)[];
  /** That of its last user message. */
  last?: string;
}

/** The id of each of the request's turns that has one, in the request's order. */
export function idsOf({ units, turns }: SentRequest, { items = [], last }: MessageIds = {}): Map<SentMessage, string> {
  const ids = new Map<SentMessage, string>();
  const latest = turns.findLast(({ message }) => message.role === "user")?.message;
  for (const [at, { messages }] of units.entries()) {
    for (const message of messages) {
      const id = (message === latest && last) || items[at];
      if (id !== undefined && message.role !== "tool") ids.set(message, id);
    }
  }
  return ids;
}

/** What the ids of a request of new messages settle, which would otherwise be guessed from its words. */
export interface Named {
  /** The turns to match it with, if its first message is known: from that one on, and before any that it rewords. */
  turns?: KnownTurn[];
  /** Whether its unanswered prompt has been recorded before. */
  isResent?: boolean;
  /** Its last unanswered message with an id is in the conversation, so it asks for another answer to that. */
  regenerates?: boolean;
  /** The place of the first recorded message that has the id of an unanswered one, and other words. */
  edited?: number;
}

export async function namedTurns(
  reader: SessionReader,
  { turns: sent }: SentRequest,
  ids: ReadonlyMap<SentMessage, string>,
  turnsSince: (from: number) => Promise<KnownTurn[]>,
  turnStart = Infinity,
): Promise<Named> {
  const messages = sent.map(({ message }) => message);
  const all = [...ids].filter(([{ role }]) => role !== "system");
  const [first] = all;
  if (!first) return {};
  // Retrieved text, say, may come before the first message with an id, and then belongs to it.
  const leading = messages.slice(0, messages.indexOf(first[0]));
  const opens = leading.every(isInput) && (leading.length === 0 || isInput(first[0]));
  const opening = opens ? await turnsFromId(reader, first, turnsSince, turnStart, leading.length) : undefined;

  const unanswered = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  const prompts = all.filter(([message]) => unanswered.includes(message));
  let found: Found | undefined;
  let edited: number | undefined;
  for (const each of prompts) {
    found = opens && each === first ? opening : await turnsFromId(reader, each, turnsSince, turnStart);
    if (found && wordingOf(found.own).fingerprint !== each[0].fingerprint) edited ??= found.from;
  }
  const turns = opening?.turns.filter((turn) => placeOf(turn) < (edited ?? Infinity));
  if (prompts.length === 0) return { turns };
  if (opening) return { turns, edited, isResent: true, regenerates: found !== undefined };
  return found ? { edited } : { edited, isResent: false };
}

function isInput({ role }: SentMessage | KnownTurn): boolean {
  return role === "user" || role === "system";
}

/** A message that was found by its id, and the conversation's turns `from` the place where it and its lead begin. */
interface Found {
  own: KnownTurn;
  from: number;
  turns: KnownTurn[];
}

/** Finds the message with this id, with at most `lead` of the messages that came before it in the same request. */
async function turnsFromId(
  reader: SessionReader,
  [{ role }, id]: [SentMessage, string],
  turnsSince: (from: number) => Promise<KnownTurn[]>,
  turnStart: number,
  lead = 0,
): Promise<Found | undefined> {
  const seqs = await reader.messageSeqs(id);
  const turns = seqs.length > 0 ? await turnsSince(Math.min(turnStart, Math.max(1, Math.min(...seqs) - lead))) : [];
  let at = turns.findIndex((turn) => turn.role === role && seqs.includes(turn.seq));
  const own = turns[at];
  if (!own) return undefined;
  // An unfinished answer that was asked for again has its first steps under an earlier id.
  while (role === "assistant" && turns[at - 1]?.slots.length) at--;
  // The messages of one request have consecutive seqs.
  const isLead = (turn: KnownTurn | undefined): boolean =>
    turn?.fromCaller === true && isInput(turn) && turn.seq >= own.seq - lead && turn.seq + 1 === turns[at]?.seq;
  while (isLead(turns[at - 1])) at--;
  return { own, from: placeOf(turns[at] ?? own), turns: turns.slice(at) };
}
