import { onCodePoint } from "@runledger/context";
import { callsOf, type EventType, RunledgerError, type RuntimeEvent } from "@runledger/events";
import { type EventLedger, eventsIn } from "@runledger/ledger";
import type { IndexStore } from "@runledger/projections";
import { foldCase, termsOf } from "../terms.ts";
import { partTexts, SEARCHED_TYPES, textsOf } from "../texts.ts";
import { cursorOf, readCursor, type Scope, Select } from "./select.ts";
import { findSessions, type IndexedSession } from "./sessions.ts";
import { groupBy } from "./totals.ts";

interface SearchQuery extends Scope {
  id?: string;
  tool?: string;
  after?: string;
  limit?: number;
}

/** An event that holds the text. */
export interface SearchHit {
  session: string;
  seq: number;
  type: EventType;
  /** The first match, with the text around it. */
  excerpt: string;
  /** The tool, if the match is in a call's arguments. */
  tool?: string;
}

interface Found {
  hits: SearchHit[];
  next?: string;
  /** Sessions that may hold the text, and could not be read. */
  unreadable: string[];
}

/** Events of a session that may hold the text. */
interface Candidate {
  uid: string;
  name: string;
  started_at: number;
  first: number;
  last: number;
}

const MAX_TEXT_LENGTH = 1000;
const CONTEXT_LENGTH = 60;
/** A page ends after this many candidates, or this many events read, even if it has room for more hits. */
const [MAX_CANDIDATES, MAX_READS] = [1000, 20_000];
/** More terms would cost the index more than they save in reading. */
const MAX_TERMS = 32;

/** Finds literal text in any case: the newest sessions first, and each from its start. */
export async function search(
  store: IndexStore,
  ledger: EventLedger,
  text: string,
  query: SearchQuery,
): Promise<Found & { sessions: IndexedSession[] }> {
  const found = await findHits(store, ledger, text, query);
  const ids = [...new Set(found.hits.map(({ session }) => session))];
  const { sessions = [] } =
    ids.length > 0 ? await findSessions(store, { ids, limit: ids.length, descending: true }) : {};
  return { ...found, sessions };
}

async function findHits(store: IndexStore, ledger: EventLedger, text: string, query: SearchQuery): Promise<Found> {
  if (typeof text !== "string" || text === "" || text.length > MAX_TEXT_LENGTH)
    throw new RunledgerError("invalid_input", `The text to find has 1 to ${MAX_TEXT_LENGTH} characters.`);
  const [sought, { limit = 100 }] = [foldCase(text), query];
  const candidates = await candidatesOf(store, text, query);
  const found: Found = { hits: [], unreadable: [] };
  const endAt = ({ started_at, uid }: Candidate, seq: number): Found => ({
    ...found,
    next: cursorOf([started_at, uid, seq]),
  });
  let reads = 0;
  for (const [uid, ranges] of groupBy(candidates, (candidate) => candidate.uid)) {
    try {
      const log = await ledger.findByUid(uid);
      // The ledger has the last word, so what was erased or deleted is never found, however far behind the index is.
      if (!log || log.info.retired) continue;
      for (const range of ranges) {
        for await (const event of eventsIn(log, { from: range.first, to: range.last, types: SEARCHED_TYPES })) {
          const match = matchIn(event, sought, query.tool);
          if (match && found.hits.length === limit) return endAt(range, event.seq - 1);
          if (match) found.hits.push({ session: range.name, seq: event.seq, type: event.type, ...match });
          if (++reads >= MAX_READS) return endAt(range, event.seq);
        }
      }
    } catch (error) {
      if (!(error instanceof RunledgerError) || error.code === "store_failed" || error.code === "closed") throw error;
      if (error.code !== "session_not_found") found.unreadable.push(ranges[0]?.name ?? uid);
    }
  }
  const last = candidates[MAX_CANDIDATES - 1];
  return last ? endAt(last, last.last) : found;
}

/** The events that have the text's terms. If it has none, any event may hold it. */
async function candidatesOf(store: IndexStore, text: string, query: SearchQuery): Promise<Candidate[]> {
  const terms = termsOf([text]).slice(0, MAX_TERMS);
  const select = new Select(store, query);
  const [first, last] = terms.length > 0 ? ["t.seq", "t.seq"] : ["1", "s.seq"];
  select.during(query, "s.started_at", "s.active_at");
  if (query.id !== undefined) {
    const [sessions, id] = [select.table("sessions"), select.bind(query.id)];
    select.where(`s.name = ${id} OR s.root = (SELECT uid FROM ${sessions} WHERE name = ${id} LIMIT 1)`);
  }
  if (terms.length > 0) select.where(`s.id = t.session AND ${store.hasTerms(terms, select.bind)}`);
  const after = query.after === undefined ? [] : readCursor(query.after, ["number", "string", "number"]);
  const [time, uid, seq] = after.map(select.bind);
  if (seq) select.where(`(s.started_at, s.uid) < (${time}, ${uid}) OR (s.uid = ${uid} AND ${last} > ${seq})`);
  const rows = await select.rows<Candidate>(
    `SELECT s.uid, s.name, s.started_at, ${first} AS first, ${last} AS last
     FROM ${terms.length > 0 ? `${select.table("texts")} t CROSS JOIN` : ""} ${select.table("sessions")} s`,
    `ORDER BY s.started_at DESC, s.uid DESC, 5 LIMIT ${MAX_CANDIDATES}`,
  );
  return rows.map((row) => (row.uid === after[1] ? { ...row, first: Math.max(row.first, Number(after[2]) + 1) } : row));
}

/** A call comes before the words around it, since it is what the agent did. */
function matchIn(event: RuntimeEvent, sought: string, tool?: string): Pick<SearchHit, "excerpt" | "tool"> | undefined {
  for (const call of event.type === "model.responded" && !event.erased ? callsOf(event.payload.content) : []) {
    const excerpt = tool === undefined || call.name === tool ? excerptOf(partTexts(call), sought) : undefined;
    if (excerpt !== undefined) return { excerpt, tool: call.name };
  }
  const excerpt = tool === undefined ? excerptOf(textsOf(event), sought) : undefined;
  return excerpt === undefined ? undefined : { excerpt };
}

function excerptOf(texts: readonly string[], sought: string): string | undefined {
  for (const text of texts) {
    const at = foldCase(text).indexOf(sought);
    if (at < 0) continue;
    const after = at + sought.length;
    const start = onCodePoint(text, Math.max(0, at - CONTEXT_LENGTH));
    const end = onCodePoint(text, Math.min(text.length, after + CONTEXT_LENGTH));
    const line = (part: string): string => part.replace(/\s+/g, " ");
    const before = (start > 0 ? "…" : "") + line(text.slice(start, at)).trimStart();
    return before + text.slice(at, after) + line(text.slice(after, end)).trimEnd() + (end < text.length ? "…" : "");
  }
  return undefined;
}
