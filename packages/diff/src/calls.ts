// The calls of two sessions since they parted: side by side, and counted.
import { lineOf } from "@runledger/conversation";
import { nextTurn, shouldYield } from "@runledger/events";
import { align } from "./align.ts";
import { both, SIDES } from "./parting.ts";
import type { CallCounts, CallRow, Pair, ToolCount } from "./schemas.ts";
import type { Call, Steps } from "./steps.ts";

export interface Row extends Partial<Pair<Call>> {
  status: CallRow["status"];
}

export interface AlignedCalls {
  rows: Row[];
  counts: CallCounts;
  approximate: boolean;
}

/** What came of a call in the end. */
export const endOf = (call: Call): Pick<Call, "outcome" | "result"> => call.late ?? call;

/** The calls from a step on, after those earlier ones whose result came only then on either side. */
export function callsFrom(sessions: Pair<Steps>, step: number): Pair<Call[]> {
  const later = both((side) => sessions[side].all.slice(step));
  const answeredLate = [...later.a, ...later.b]
    .flatMap(({ messages }) => messages.flatMap(({ call }) => (call && call.step < step ? call : [])))
    .sort((one, other) => one.step - other.step || one.index - other.index);
  return both((side) => [
    ...new Set(answeredLate.flatMap(({ step, index }) => sessions[side].all[step]?.calls[index] ?? [])),
    ...later[side].flatMap(({ calls }) => calls),
  ]);
}

export async function alignCalls(calls: Pair<Call[]>): Promise<AlignedCalls> {
  const keys = both((side) => calls[side].map(({ tool, fingerprint }) => `${fingerprint} ${tool}`));
  const { matches, approximate } = await align(keys.a, keys.b);
  const rows: Row[] = [];
  const counts: CallCounts = { same: 0, outcome: 0, result: 0, onlyA: 0, onlyB: 0, unknown: 0 };
  const next = { a: 0, b: 0 };
  for (const match of [...matches, both((side) => calls[side].length)]) {
    while (next.a < match.a || next.b < match.b) {
      if (shouldYield()) await nextTurn();
      const { a, b } = both((side) => (next[side] < match[side] ? calls[side][next[side]++] : undefined));
      // An erased call may be any call, so it is not known to be on one side only.
      if (a) counts[a.hidden ? "unknown" : "onlyA"]++;
      if (b) counts[b.hidden ? "unknown" : "onlyB"]++;
      rows.push({ status: "unmatched", a, b });
    }
    if (shouldYield()) await nextTurn();
    const { a, b } = both((side) => calls[side][next[side]++]);
    if (!a || !b) break;
    const status = statusOf(endOf(a), endOf(b));
    counts[status]++;
    rows.push({ status, a, b });
  }
  return { rows, counts, approximate };
}

function statusOf(a: ReturnType<typeof endOf>, b: ReturnType<typeof endOf>): Exclude<Row["status"], "unmatched"> {
  if (a.outcome === "damaged" || b.outcome === "damaged") return "unknown";
  if (a.outcome !== b.outcome) return "outcome";
  if (a.result?.fingerprint === b.result?.fingerprint) return "same";
  return a.result?.hidden || b.result?.hidden ? "unknown" : "result";
}

/** A row for each tool and outcome, by the tool's name. */
export async function countTools(sessions: Pair<Steps>, since: Pair<Call[]>): Promise<ToolCount[]> {
  const rows = new Map<string, ToolCount>();
  const none = (): ToolCount["since"] => ({ a: 0, b: 0, difference: 0 });
  for (const side of SIDES) {
    const periods = { since: since[side], total: sessions[side].all.flatMap(({ calls }) => calls) };
    for (const period of ["since", "total"] as const) {
      for (const call of periods[period]) {
        if (shouldYield()) await nextTurn();
        const { outcome } = endOf(call);
        const key = JSON.stringify([call.tool, outcome]);
        const row = rows.get(key) ?? { tool: call.tool && lineOf(call.tool), outcome, since: none(), total: none() };
        rows.set(key, row);
        row[period][side]++;
        row[period].difference = row[period].b - row[period].a;
      }
    }
  }
  const order = ({ tool, outcome }: ToolCount): string => `${tool ?? "\uffff"}\0${outcome === "ok" ? "" : outcome}`;
  return [...rows.values()].sort((one, other) => (order(one) < order(other) ? -1 : 1));
}
