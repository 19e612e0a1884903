import { quote, RunledgerError, yielding } from "@runledger/events";
import type { IndexStore } from "@runledger/projections";
import { storableKey } from "../storable.ts";
import { metadataKey, type Scope, Select } from "./select.ts";
import { type Group, groupBy, groupsOf, type Totals, totalsOf } from "./totals.ts";

interface UsageQuery extends Scope {
  /** `session`, `day`, `model`, `prefix`, `tool` or `metadata.KEY`. */
  by?: string;
  /** Only the requests to this model. */
  model?: string;
  /** Gives a row for each key and model. */
  perModel?: boolean;
}

/** The requests that have one key. */
export interface UsageRow extends Totals {
  /** `null` for the requests that have none: no model, no tool call, no such metadata, no slash in their id. */
  key: string | null;
  /** With `perModel`. */
  model?: string | null;
}

const [REQUESTS_AT_ONCE, FEW_SESSIONS] = [50_000, 20];
const TOKENS = ["inputTokens", "cacheReadTokens", "cacheWriteTokens", "cacheWrite1hTokens", "outputTokens"] as const;

/** Days come in their order, and other keys with the dearest first. */
export async function usage(store: IndexStore, query: UsageQuery): Promise<UsageRow[]> {
  const { by = "day", model, perModel } = query;
  const slices: Group[][] = [];
  for await (const period of yielding(periodsOf(store, query))) {
    const select = new Select(store, query);
    select.during(period, "r.time");
    if (model !== undefined) select.where(`r.model = ${select.bind(storableKey(model))}`);
    slices.push(await keyed(select, by, query.prefix));
  }
  const rows: UsageRow[] = [];
  for await (const [key, groups] of yielding(groupBy(slices.flat(), (group) => group.key))) {
    if (!perModel) rows.push({ key, ...totalsOf(groups) });
    else
      for (const [model, some] of groupBy(groups, (group) => group.model)) rows.push({ key, model, ...totalsOf(some) });
  }
  const inOrder = (a: string | null = null, b: string | null = null): number =>
    a === b ? 0 : (a ?? "") < (b ?? "") ? -1 : 1;
  const cost = (row: UsageRow): number => row.cost ?? row.knownCost ?? 0;
  const bySize = (a: UsageRow, b: UsageRow): number => cost(b) - cost(a) || b.inputTokens - a.inputTokens;
  return rows.sort((a, b) => (by === "day" ? 0 : bySize(a, b)) || inOrder(a.key, b.key) || inOrder(a.model, b.model));
}

/** Cuts a period into parts with a bounded number of requests, since SQLite holds up its process while it sums one. */
async function* periodsOf(store: IndexStore, scope: Scope): AsyncGenerator<Scope, void> {
  const { since, until } = scope;
  // Looking for the cuts would cost a few sessions more than their sum does.
  const select = new Select(store, scope);
  const many = await select.rows(`SELECT 1 FROM ${select.table("sessions")} s`, `LIMIT 1 OFFSET ${FEW_SESSIONS}`);
  if (many.length === 0) return yield { since, until };
  const sql = `SELECT time FROM ${store.schema}index_requests WHERE time >= $1 AND time < $2
    ORDER BY time LIMIT 1 OFFSET ${REQUESTS_AT_ONCE}`;
  for (let start = since; ; ) {
    const bounds = [start ?? 0, until ?? Number.MAX_SAFE_INTEGER].map(Math.ceil);
    const [cut] = await store.select<{ time: number }>(sql, bounds);
    yield { since: start, until: cut ? cut.time + 1 : until };
    if (!cut) return;
    start = cut.time + 1;
  }
}

async function keyed(select: Select, by: string, prefix = ""): Promise<Group[]> {
  // A thread counts with its session.
  const withRoot = (): string =>
    `LEFT JOIN ${select.table("sessions")} root ON root.uid = s.root AND ${select.hasPrefix("root", prefix)}`;
  const bySession = (): Promise<Group[]> => groupsOf(select, "coalesce(root.name, s.name)", withRoot());
  const rekeyed = (groups: Group[], keyOf: (group: Group) => string | null): Group[] =>
    groups.map((group) => ({ ...group, key: keyOf(group) }));
  switch (by) {
    case "session":
      return bySession();
    case "prefix":
      return rekeyed(await bySession(), ({ key }) => folderOf(key ?? "", prefix));
    case "model":
      return groupsOf(select, "r.model");
    case "day":
      return rekeyed(await groupsOf(select, "r.model"), ({ time }) => new Date(time).toISOString().slice(0, 10));
    case "tool":
      return (await groupsOf(select, "r.tools")).flatMap(sharedByTools);
  }
  const key = metadataKey(by);
  if (key === undefined) {
    const choices = "session, day, model, prefix, tool or metadata.KEY";
    throw new RunledgerError("invalid_input", `Usage cannot be grouped by ${quote(by)}. Give ${choices}.`);
  }
  const values = `LEFT JOIN ${select.table("metadata")} m ON m.session = root.id AND m.key = ${select.bind(key)}`;
  return groupsOf(select, "m.value", `${withRoot()} ${values}`);
}

/** An id up to its first slash after `prefix`, or else up to its last. */
function folderOf(id: string, prefix: string): string | null {
  return id.slice(0, id.indexOf("/", prefix.length) + 1 || id.lastIndexOf("/") + 1) || null;
}

/** A request counts for each tool that its answer called. Its tokens are shared among the calls, so that they add up. */
function sharedByTools(group: Group): Group[] {
  if (group.key === null) return [group];
  const calls: string[] = JSON.parse(group.key);
  return [...new Set(calls)].map((tool) => {
    const [from, to] = [calls.indexOf(tool), calls.lastIndexOf(tool) + 1];
    const upTo = (tokens: number, call: number): number => Math.round((tokens * call) / calls.length);
    const shares = TOKENS.map((name) => [name, upTo(group[name], to) - upTo(group[name], from)]);
    return { ...group, ...Object.fromEntries(shares), key: tool };
  });
}
