import type { CallRow, IndexStore } from "@runledger/projections";
import { type Scope, Select } from "./select.ts";

/** A call that waits for approval, or that has started and has no outcome. */
export interface PendingCall {
  session: string;
  /** The session's title. */
  title?: string;
  /** The seq and the id of the answer that made the call, and the call's index in it. */
  seq: number;
  eventId: string;
  index: number;
  name: string;
  state: "awaiting-approval" | "unknown";
  /** When it asked for approval or started, in milliseconds since 1970. */
  since: number;
}

/** Those that have waited longest come first. */
export async function findCalls(
  store: IndexStore,
  query: Scope & { limit?: number },
): Promise<{ calls: PendingCall[]; total: number }> {
  const select = new Select(store, query);
  select.during(query, "c.since");
  const rows = await select.rows<CallRow & { name: string; title: string | null; total: number }>(
    `SELECT c.*, s.name, s.title, count(*) OVER () AS total
     FROM ${select.table("calls")} c CROSS JOIN ${select.table("sessions")} s`,
    `AND s.id = c.session ORDER BY c.since, s.uid, c.seq, c.position LIMIT ${query.limit ?? 100}`,
  );
  const calls = rows.map(({ name, title, seq, event_id, position, tool, state, since }) => ({
    session: name,
    ...(title !== null && { title }),
    seq,
    eventId: event_id,
    index: position,
    name: tool,
    state,
    since,
  }));
  return { calls, total: rows[0]?.total ?? 0 };
}
