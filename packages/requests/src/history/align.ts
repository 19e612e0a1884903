// Finds a caller's turns among the recorded ones. A miss costs storage, and never changes what is sent.
import { type CallFingerprint, type KnownTurn, wordingOf } from "@runledger/projections";
import { diffArrays } from "diff";
import type { SentTurn } from "./request.ts";

/** The positions of a caller's turn and of the recorded one that it is. */
export type Pair = readonly [sent: number, known: number];

/** A history that differs more than this from the last is not worth the time that comparing them takes. */
const MAX_DIFFERENCES = 2000;

/** Compares one request with one conversation. `readTool` names the calls that the caller was not shown. */
export class Aligner {
  readonly sent: readonly SentTurn[];
  readonly known: readonly KnownTurn[];
  readonly #readTool: string | undefined;
  readonly #sharedIds = new Set<string | undefined>();
  readonly #joined = new Map<string | undefined, string | undefined>();

  constructor(sent: readonly SentTurn[], known: readonly KnownTurn[], readTool: string | undefined) {
    this.sent = sent;
    this.known = known;
    this.#readTool = readTool;
    // Clients invent ids where a provider gave none, and some rewrite them. An id that is reused tells nothing.
    const uses = new Map<string | undefined, number>();
    for (const { recorded } of known) {
      for (const { id } of recorded.calls ?? []) uses.set(id, (uses.get(id) ?? 0) + 1);
      if (recorded.joined) this.#joined.set(recorded.joined, recorded.fingerprint);
    }
    for (const { message } of sent) for (const { id } of message.calls) if (uses.get(id) === 1) this.#sharedIds.add(id);
  }

  /** The calls of a step that a caller is shown. */
  visible(calls: readonly CallFingerprint[] = []): CallFingerprint[] {
    return calls.filter(({ name }) => name !== this.#readTool);
  }

  /** Whether it is a round of Read, which its caller never saw. */
  isHidden(turn: KnownTurn): boolean {
    return turn.slots.length > 0 && !turn.fromCaller && this.visible(turn.recorded.calls).length === 0;
  }

  /** The turns that say the same, or that make the same calls. */
  matches(): Pair[] {
    const ids = (calls: readonly CallFingerprint[] = []): string =>
      this.visible(calls)
        .map(({ id }) => (this.#sharedIds.has(id) ? (id ?? "") : ""))
        .join("");
    const said = (role: string, fingerprint: string | undefined, calls?: readonly CallFingerprint[]): string =>
      `${role} ${this.says(fingerprint, calls)} ${ids(calls)}`;
    const sent = this.sent.map(({ message }) => said(message.role, message.fingerprint, message.calls));
    const known = this.known.map((turn) => {
      const { fingerprint, calls } = wordingOf(turn);
      return fingerprint && said(turn.role, fingerprint, calls);
    });
    const live = known.map((key, at) => (this.known[at]?.omitted || this.known[at]?.resumed ? undefined : key));
    // Instructions are matched last. A harness may issue them again elsewhere, and that must not misalign the real
    // messages.
    const instructions = new Set<Key>(sent.filter((_, at) => this.sent[at]?.message.instructs));
    const spoken = (keys: readonly Key[]): Key[] => keys.map((key) => (instructions.has(key) ? undefined : key));
    const fromStart = this.#refine(this.#refine([], spoken(sent), spoken(live)), sent, live);
    const latest = this.#latestStep(fromStart, sent, live);
    const byWords = this.#refine(latest ? this.#refine([latest], sent, live, true) : fromStart, sent, known);
    const sentIds = this.sent.map(({ message }) => ids(message.calls));
    return this.#refine(
      byWords,
      sentIds,
      this.known.map(({ recorded }) => ids(recorded.calls)),
    );
  }

  /**
   * Pairs the request's last step with the conversation's latest. Polling steps look alike, so a sliding window of the
   * last few would otherwise match the first few. A plain repeat of an earlier request is left alone, unless a guarded
   * tool has run since.
   */
  #latestStep(pairs: readonly Pair[], sent: readonly Key[], known: readonly Key[]): Pair | undefined {
    const at = this.sent.findLastIndex(({ message }) => message.role === "assistant");
    const to = this.known.findLastIndex((turn) => turn.role === "assistant" && !this.isHidden(turn));
    const results = this.sent[at]?.results.filter((result) => result !== undefined) ?? [];
    const [, matched = to] = pairs.find(([index]) => index === at) ?? [];
    if (results.length === 0 || sent[at] !== known[to] || matched === to) return undefined;
    const recorded = this.known[matched]?.slots.map(({ result }) => result && wordingOf(result).fingerprint);
    const isRepeat =
      pairs.length > matched &&
      this.sent[0]?.message.role !== "assistant" &&
      results.every(({ fingerprint }) => recorded?.includes(fingerprint));
    return isRepeat && !this.known[to]?.slots.some(({ guarded }) => guarded) ? undefined : [at, to];
  }

  /** What a message says, its calls included, as one text to compare. */
  says(fingerprint: string | undefined, calls: readonly CallFingerprint[] = []): string {
    const shown = this.visible(calls);
    const made = (shown.length > 0 ? shown : calls).map(({ name, input }) => ` ${name}(${input})`);
    return `${this.#joined.get(fingerprint) ?? fingerprint}${made.join("")}`;
  }

  /** Adds the turns that stand where a recorded one of their role stood, and so are that turn in other words. */
  withRewordings(matches: readonly Pair[]): Pair[] {
    const sent = this.sent.map(({ message }) => message.role);
    const known = this.known.map((turn) =>
      turn.omitted || turn.resumed || this.isHidden(turn) ? undefined : turn.role,
    );
    const all = this.#refine(matches, sent, known, true).filter(([at, to]) => this.callIndexes(at, to));
    // After the last answer that both have, other words are a new turn.
    const end = Math.max(matches.at(-1)?.[0] ?? -1, all.findLast(([at]) => sent[at] === "assistant")?.[0] ?? -1);
    return all.filter(([at]) => at <= end);
  }

  /** For each call of a caller's step, the index of the recorded step's that it is. `undefined` if one is not there. */
  callIndexes(sent: number, known: number): number[] | undefined {
    const calls = this.sent[sent]?.message.calls ?? [];
    const turn = this.known[known];
    const recorded = turn?.recorded.calls ?? [];
    const current = (turn && wordingOf(turn).calls) ?? [];
    const byId = calls.map(({ id }) => recorded.findIndex((call) => id !== undefined && call.id === id));
    if (!byId.includes(-1) && new Set(byId).size === byId.length) return byId;
    const alike = [current, this.visible(current), recorded, this.visible(recorded)].find(
      ({ length }) => length === calls.length,
    );
    if (alike) return alike.map(({ index }) => index);
    // What an erased step called is not known, so any of its calls may have been Read.
    return turn?.recorded.fingerprint === undefined && calls.length < recorded.length
      ? calls.map(({ index }) => index)
      : undefined;
  }

  /** Adds the pairs with equal keys that fit between the pairs that there are. */
  #refine(pairs: readonly Pair[], sent: readonly Key[], known: readonly Key[], fromEnd = false): Pair[] {
    const all: Pair[] = [];
    let [from, fromKnown] = [0, 0];
    for (const pair of [...pairs, undefined]) {
      const [to, toKnown] = pair ?? [sent.length, known.length];
      if (from < to && fromKnown < toKnown) {
        const [ours, theirs] = [keysIn(sent, from, to), keysIn(known, fromKnown, toKnown)];
        const isAnswer = (at: number): boolean => this.sent[at]?.message.role === "assistant";
        const found =
          fromEnd && pair
            ? commonOf(ours.reverse(), theirs.reverse(), isAnswer).reverse()
            : commonOf(ours, theirs, isAnswer);
        for (const each of found) all.push(each);
      }
      if (pair) all.push(pair);
      [from, fromKnown] = [to + 1, toKnown + 1];
    }
    return all;
  }
}

/** A turn without a key is passed over. */
type Key = string | undefined;
type Keyed = { key: string; at: number };

function keysIn(keys: readonly Key[], from: number, to: number): Keyed[] {
  const all = keys.slice(from, to).map((key = "", offset) => ({ key, at: from + offset }));
  return all.filter(({ key }) => key !== "");
}

/**
 * The longest common subsequence. An answer weighs double, so that it is matched in preference to a note that moves
 * with each request.
 */
function commonOf(sent: readonly Keyed[], known: readonly Keyed[], isAnswer: (sent: number) => boolean): Pair[] {
  const pairs: Pair[] = [];
  for (const { key, at } of sent) {
    const other = known[pairs.length];
    if (other?.key !== key) break;
    pairs.push([at, other.at]);
  }
  const [sentRest, knownRest] = [sent.slice(pairs.length), known.slice(pairs.length)];
  const knownKeys = new Set(knownRest.map(({ key }) => key));
  const weights = new Map(
    sentRest.filter(({ key }) => knownKeys.has(key)).map(({ key, at }) => [key, isAnswer(at) ? 2 : 1]),
  );
  const tokens = (list: readonly Keyed[]): Keyed[] =>
    list.flatMap((each) => [each, { key: `${each.key}+`, at: -1 }].slice(0, weights.get(each.key) ?? 0));
  const [ours, theirs] = [tokens(sentRest), tokens(knownRest)];
  const changes = diffArrays(ours, theirs, { comparator: (a, b) => a.key === b.key, maxEditLength: MAX_DIFFERENCES });
  let [i, j] = [0, 0];
  for (const { added, removed, count } of changes ?? []) {
    for (let step = 0; step < count && !added && !removed; step++) {
      const [at = -1, other = -1] = [ours[i + step]?.at, theirs[j + step]?.at];
      if (at !== -1) pairs.push([at, other]);
    }
    i += added ? 0 : count;
    j += removed ? 0 : count;
  }
  return pairs;
}
