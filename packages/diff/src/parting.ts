// Finds the first place where two sessions differ.
import { lineOf } from "@runledger/conversation";
import { nextTurn, shouldYield } from "@runledger/events";
import type { Change, Pair, Place } from "./schemas.ts";
import type { Call, Message, Model, Said, Step, Steps } from "./steps.ts";

/** One side of a difference. `said` is absent where that side has nothing. */
export interface Spot extends Pick<Place, "seq" | "call" | "label"> {
  said?: Said | Call | Model;
}

export interface Difference extends Pair<Spot> {
  kind: Change["kind"];
}

export interface Parting {
  /** The index of the step that it is in. */
  step: number;
  first: Difference;
  /** The settings that differ at that step, apart from `first`. */
  settings: Difference[];
  /** The last seq before it that holds something which is the same. */
  sameThrough: Pair<number>;
}

export const SIDES = ["a", "b"] as const;

export function both<T>(make: (side: keyof Pair<T>) => T): Pair<T> {
  return { a: make("a"), b: make("b") };
}

const NO_STEP: Step = { messages: [], calls: [] };
const SETTINGS = { system: "system prompt", tools: "tools", model: "model" } as const;

export async function findParting(sessions: Pair<Steps>, heads: Pair<number>): Promise<Parting | undefined> {
  const same: Pair<number>[] = [];
  for (const [step, a] of sessions.a.all.entries()) {
    if (shouldYield()) await nextTurn();
    const steps = { a, b: sessions.b.all[step] ?? NO_STEP };
    const input = inputDifference(steps, heads, same);
    const settings = settingDifferences(steps);
    // The seq of a difference, unless that side has nothing there, or a setting from an earlier step.
    const newSeq = (difference: Difference | undefined, side: keyof Pair<Spot>): number => {
      const seq = difference?.[side].said?.seq ?? 0;
      return seq > (sessions[side].all[step - 1]?.answer?.seq ?? 0) ? seq : Infinity;
    };
    const isEarlier = (setting: Difference): boolean =>
      SIDES.some((side) => newSeq(setting, side) < newSeq(input, side));
    const first = settings.find((each) => !input || isEarlier(each)) ?? input ?? outputDifference(steps, same);
    if (!first) continue;
    // A caller's new prompt is recorded ahead of the results and messages that come with it.
    const bounds = both((side) => newSeq(first, side));
    const before = same.filter(({ a, b }) => a < bounds.a && b < bounds.b);
    return {
      step,
      first: first === input ? asRewording(first, steps, sessions) : first,
      settings: settings.filter((each) => each !== first),
      sameThrough: both((side) => before.reduce((last, seqs) => Math.max(last, seqs[side]), 0)),
    };
  }
  return undefined;
}

const spotOf = (message: Message): Spot => ({ seq: message.seq, label: message.label, said: message });

function settingDifferences({ a, b }: Pair<Step>): Difference[] {
  return (["system", "tools", "model"] as const).flatMap((kind) => {
    if (kind === "model" ? isSameModel(a.model, b.model) : a[kind]?.fingerprint === b[kind]?.fingerprint) return [];
    const spot = (said?: Said): Spot => ({ seq: said?.seq, label: `${said ? "" : "no "}${SETTINGS[kind]}`, said });
    return { kind, a: spot(a[kind]), b: spot(b[kind]) };
  });
}

function isSameModel(a: Model | undefined, b: Model | undefined): boolean {
  // A session that has made no request yet, or an import that names no model, says nothing about it.
  if (!a || !b) return !(a ?? b)?.isConfigured;
  return a.name === b.name;
}

/** Compares the messages that lead up to an answer, and adds to `same` the seqs of those that are. */
function inputDifference(steps: Pair<Step>, heads: Pair<number>, same: Pair<number>[]): Difference | undefined {
  for (let at = 0; ; at++) {
    const next = both((side) => steps[side].messages[at] ?? steps[side].answer);
    const { a, b } = next;
    if (a?.kind === b?.kind && (!a || a.kind === "answer")) return undefined;
    if (a && b && a.fingerprint === b.fingerprint && (a.kind === "history" || a.label === b.label)) {
      same.push({ a: a.seq, b: b.seq });
      continue;
    }
    const spots = both((side): Spot => (next[side] ? spotOf(next[side]) : { seq: heads[side], label: "end" }));
    return { kind: [a?.kind, b?.kind].includes("history") ? "history" : a && b ? "message" : "end", ...spots };
  }
}

/** Compares an answer, its calls, and then their results in the order of the calls. */
function outputDifference({ a, b }: Pair<Step>, same: Pair<number>[]): Difference | undefined {
  if (!a.answer || !b.answer) return undefined;
  const answers = { a: a.answer, b: b.answer };
  if (a.answer.fingerprint !== b.answer.fingerprint)
    return { kind: "answer", ...both((side) => spotOf(answers[side])) };
  const pairs: Pair<Call>[] = [];
  for (let at = 0; at < Math.max(a.calls.length, b.calls.length); at++) {
    const calls = { a: a.calls[at], b: b.calls[at] };
    const kind = calls.a?.tool === calls.b?.tool ? "arguments" : "call";
    if (kind === "call" || !calls.a || calls.a.fingerprint !== calls.b?.fingerprint)
      return { kind, ...both((side) => callSpot(calls[side], answers[side])) };
    pairs.push({ a: calls.a, b: calls.b });
  }
  same.push(both((side) => answers[side].seq));
  for (const pair of pairs) {
    const kind = pair.a.outcome === pair.b.outcome ? "result" : "outcome";
    if (kind === "outcome" || pair.a.result?.fingerprint !== pair.b.result?.fingerprint)
      return { kind, ...both((side) => resultSpot(pair[side])) };
    same.push(both((side) => pair[side].result?.seq ?? 0));
  }
  return undefined;
}

const nameOf = ({ tool }: Call): string => lineOf(tool ?? "a tool");

function callSpot(call: Call | undefined, answer: Message): Spot {
  if (!call) return { seq: answer.seq, label: "no such call" };
  return { seq: call.seq, call: call.index, label: `call of ${nameOf(call)}`, said: call };
}

function resultSpot(call: Call): Spot {
  const { result, outcome, seq, index } = call;
  const state = outcome === "none" || outcome === "damaged" ? "" : ` (${outcome})`;
  if (result) return { seq: result.seq, label: `result of ${nameOf(call)}${state}`, said: result };
  return { seq, call: index, label: `no result of ${nameOf(call)}${state}` };
}

/** Where only one side has reworded an earlier message, that is compared with the wording which the other has kept. */
function asRewording(difference: Difference, steps: Pair<Step>, sessions: Pair<Steps>): Difference {
  const [a, b] = SIDES.map((side) => {
    const { messages } = steps[side];
    const at = messages.findIndex(({ seq }) => seq === difference[side].said?.seq);
    const [edit, next] = [messages[at], messages[at + 1]];
    const old = edit?.replaces;
    if (edit?.kind !== "history") return old && { wording: edit, old };
    // A caller that changes its last message is recorded as a rewind, and then the new message.
    const isReworded = old && next?.label === old.label && next.fingerprint !== old.fingerprint;
    return isReworded ? { wording: next, old } : undefined;
  });
  const [edit, other] = a ? [a, sessions.b] : [b, sessions.a];
  const kept = edit && !(a && b) && other.byPosition.get(edit.old.position);
  if (!kept) return difference;
  const [now, before] = [spotOf(edit.wording), spotOf(kept)];
  const kind = kept.kind === "history" ? "message" : kept.kind;
  return a ? { kind, a: now, b: before } : { kind, a: before, b: now };
}
