import { type JsonObject, quote, RunledgerError } from "@runledger/events";
import type { IndexStore, SessionRow } from "@runledger/projections";
import { storableKey } from "../storable.ts";
import { cursorOf, metadataKey, readCursor, type Scope, Select } from "./select.ts";
import { type Group, groupBy, groupsOf, type Totals, totalsOf } from "./totals.ts";

const SESSION_SORTS = ["started", "active", "created", "id", "model", "tokens", "failures", "unknown", "waiting"];

interface SessionQuery extends Scope {
  id?: string;
  ids?: readonly string[];
  named?: string;
  model?: string;
  failures?: boolean;
  unknown?: boolean;
  waiting?: boolean;
  threads?: boolean;
  sort?: string;
  descending?: boolean;
  after?: string;
  limit?: number;
}

/** A session, as the index describes it. Its figures leave out what a fork inherits. Times are milliseconds since 1970. */
export interface IndexedSession extends Totals {
  id: string;
  uid: string;
  /** Its last seq, which counts inherited events too. */
  events: number;
  /** The title that was set, or else the start of the first user message. */
  title?: string;
  /** For an import, the transcript's format. */
  format?: string;
  /** The metadata's `project`, or else the folder that an imported agent worked in. */
  project?: string;
  metadata: JsonObject;
  /** When it entered this ledger. */
  createdAt: number;
  /** When its first and its last event really happened. */
  startedAt: number;
  activeAt: number;
  /** With the most used first. */
  models: string[];
  /** Requests that failed, and tools that gave an error. */
  failures: number;
  /** Calls that have started and have no outcome. Some may still be running. */
  unknownOutcomes: number;
  waitingApprovals: number;
  forkedFrom?: { session: string; seq: number };
  /** For a subagent or a thread, the session that spawned it. */
  spawnedBy?: string;
  /** Its name as a thread of that session. */
  thread?: string;
  /** Why it could not be indexed. The row then describes it as far as it was. */
  error?: string;
}

interface Row extends SessionRow {
  id: number;
  uid: string;
  events: number;
  error: string | null;
  parent: string | null;
  spawner: string | null;
  place: string | number;
  active: number;
  described: string | null;
  failed: number;
  unknown: number;
  waiting: number;
}

export async function findSessions(
  store: IndexStore,
  query: SessionQuery,
): Promise<{ sessions: IndexedSession[]; next?: string }> {
  const { threads = true, sort = "started", descending, after, limit = 100 } = query;
  const select = new Select(store, query);
  const sessions = select.table("sessions");
  // Where threads are not listed, each counts with its session.
  const isPart = threads ? "part.id = s.id" : "part.root = s.uid";
  const count = (column: string): string =>
    threads ? `s.${column}` : `(SELECT sum(part.${column}) FROM ${sessions} part WHERE ${isPart})`;
  const counts = {
    failures: count("failures"),
    unknown: count("unknown_outcomes"),
    waiting: count("waiting_approvals"),
  };
  const lastActive = threads ? "s.active_at" : `(SELECT max(part.active_at) FROM ${sessions} part WHERE ${isPart})`;
  // Each session is reached through its most recent part, so that a page need not look at all the others.
  const byLatest = sort === "active" && !threads;
  if (byLatest) {
    select.where(`latest.root = s.uid AND NOT EXISTS (SELECT 1 FROM ${sessions} part WHERE part.root = latest.root
      AND (part.active_at, part.uid) > (latest.active_at, latest.uid))`);
  }
  const isRoot = `root.uid = s.root AND ${select.hasPrefix("root", query.prefix)}`;
  const [place, type] = byLatest
    ? ["latest.active_at", "number" as const]
    : placeOf(select, sort, counts, { isPart, isRoot });
  filter(select, query, threads ? "uid" : "root");
  if (!threads) select.where("s.thread IS NULL");
  if (after !== undefined)
    select.where(
      `(${place}, s.uid) ${descending ? "<" : ">"} (${readCursor(after, [type, "string"]).map(select.bind)})`,
    );
  const order = descending ? "DESC" : "ASC";
  const nameOf = (uid: string): string => `coalesce((SELECT name FROM ${sessions} WHERE uid = ${uid}), ${uid})`;
  const rows = await select.rows<Row>(
    `SELECT s.*, CASE WHEN s.error IS NULL THEN s.seq ELSE s.head_seq END AS events, ${place} AS place,
       ${counts.failures} AS failed, ${counts.unknown} AS unknown, ${counts.waiting} AS waiting,
       ${nameOf("s.parent_uid")} AS parent, ${nameOf("s.spawner_uid")} AS spawner, ${lastActive} AS active,
       (SELECT metadata FROM ${sessions} root WHERE ${isRoot}) AS described
     FROM ${sessions} s ${byLatest ? `, ${sessions} latest` : ""}`,
    `ORDER BY place ${order}, s.uid ${order} LIMIT ${limit + 1}`,
  );
  const page = rows.slice(0, limit);
  const groups = await usageOf(store, page, threads ? "s.uid" : "s.root");
  const last = rows.length > limit ? page.at(-1) : undefined;
  return {
    sessions: page.map((row) => sessionOf(row, groups.get(row.uid) ?? [])),
    ...(last && { next: cursorOf([last.place, last.uid]) }),
  };
}

/** `key` is the column of a session's or a thread's row that names the listed session. */
function filter(select: Select, query: SessionQuery, key: "uid" | "root"): void {
  const { id, ids, named, model, failures, unknown, waiting } = query;
  const some = (condition: string): void =>
    select.where(`s.uid IN (SELECT part.${key} FROM ${select.table("sessions")} part WHERE ${condition})`);
  const having = (table: "requests" | "calls", condition: string): void =>
    some(`part.id IN (SELECT session FROM ${select.table(table)} WHERE ${condition})`);
  const { since, until } = query;
  select.during({ since: key === "uid" ? since : undefined, until }, "s.started_at", "s.active_at");
  if (key === "root" && since !== undefined) some(`part.active_at >= ${select.bind(since)}`);
  if (id !== undefined) select.where(`s.name = ${select.bind(id)}`);
  if (ids) select.where(`s.name IN (${ids.map(select.bind)})`);
  if (model !== undefined) having("requests", `model = ${select.bind(storableKey(model))}`);
  if (failures) some("part.failures > 0");
  if (unknown) having("calls", "state = 'unknown'");
  if (waiting) having("calls", "state = 'awaiting-approval'");
  if (!named) return;
  const pattern = select.bind(`%${named.replace(/[!%_]/g, "!$&")}%`);
  select.where(
    ["s.name", "s.title"].map((column) => `lower(${column}) LIKE lower(${pattern}) ESCAPE '!'`).join(" OR "),
  );
}

/** What the rows are sorted by. It is never null, so that a page can go on from it. */
function placeOf(
  select: Select,
  sort: string,
  counts: Record<"failures" | "unknown" | "waiting", string>,
  { isPart, isRoot }: Record<"isPart" | "isRoot", string>,
): [sql: string, type: "string" | "number"] {
  const [sessions, key] = [select.table("sessions"), metadataKey(sort)];
  const requests = `FROM ${sessions} part JOIN ${select.table("requests")} r ON r.session = part.id WHERE ${isPart}`;
  switch (sort) {
    case "started":
    case "active":
    case "created":
      return [`s.${sort}_at`, "number"];
    case "id":
      return ["s.name", "string"];
    case "failures":
    case "unknown":
    case "waiting":
      return [counts[sort], "number"];
    case "tokens":
      return [`(SELECT CAST(coalesce(sum(r.input_tokens + r.output_tokens), 0) AS bigint) ${requests})`, "number"];
    case "model": {
      const mostUsed = `SELECT r.model ${requests} AND r.model IS NOT NULL GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 1`;
      return [`coalesce((${mostUsed}), '')`, "string"];
    }
  }
  if (key === undefined) {
    const choices = `${SESSION_SORTS.join(", ")} or metadata.KEY`;
    throw new RunledgerError("invalid_input", `Sessions cannot be sorted by ${quote(sort)}. Give ${choices}.`);
  }
  const value = `SELECT m.value FROM ${select.table("metadata")} m JOIN ${sessions} root ON root.id = m.session
    WHERE ${isRoot} AND m.key = ${select.bind(key)}`;
  return [`coalesce((${value}), '')`, "string"];
}

async function usageOf(store: IndexStore, page: readonly Row[], key: string): Promise<Map<string | null, Group[]>> {
  if (page.length === 0) return new Map();
  const select = new Select(store, {});
  select.where(`${key} IN (${page.map(({ uid }) => select.bind(uid))})`);
  return groupBy(await groupsOf(select, key), (group) => group.key);
}

function modelsOf(groups: readonly Group[]): string[] {
  const counts = new Map<string, number>();
  // An agent's log may hold notices of its own as answers, under a made-up model and with no usage.
  const metered = groups.filter((group) => group.metered > 0);
  for (const { model, requests } of metered.length > 0 ? metered : groups)
    if (model !== null) counts.set(model, (counts.get(model) ?? 0) + requests);
  return [...counts].sort(([a, first], [b, second]) => second - first || (a < b ? -1 : 1)).map(([model]) => model);
}

function sessionOf(row: Row, groups: readonly Group[]): IndexedSession {
  const { title, format, project, spawner: spawnedBy, thread, error, parent } = row;
  const optional = Object.entries({ title, format, project, spawnedBy, thread, error });
  return {
    id: row.name,
    uid: row.uid,
    events: row.events,
    ...Object.fromEntries(optional.filter(([, value]) => value !== null)),
    ...(parent !== null && { forkedFrom: { session: parent, seq: row.parent_seq ?? 0 } }),
    metadata: JSON.parse(row.described ?? "{}"),
    createdAt: row.created_at,
    startedAt: row.started_at,
    activeAt: row.active,
    models: modelsOf(groups),
    ...totalsOf(groups),
    failures: row.failed,
    unknownOutcomes: row.unknown,
    waitingApprovals: row.waiting,
  };
}
