// Compares the index's tables with what a replay gives. People may query them, so their rows have no checksums.
import { isDeepStrictEqual } from "node:util";
import { INDEX_COLUMNS, type IndexEntry, type IndexHead, type IndexStore, type RequestRow } from "./index-store.ts";

interface Mismatch {
  kind: "mismatch";
  problem: string;
  seq?: number;
}

function mismatch(table: string, seq?: number): Mismatch {
  const where = seq === undefined ? "" : ` for seq ${seq}`;
  return { kind: "mismatch", problem: `what ${table} holds${where} is not what a replay gives`, seq };
}

function rowsOf<Row>(store: IndexStore, uid: string, table: string, columns: string, more = ""): Promise<Row[]> {
  const id = `(SELECT id FROM ${store.schema}index_sessions WHERE uid = $1)`;
  const key = table === "index_sessions" ? "id" : "session";
  return store.select<Row>(`SELECT ${columns} FROM ${store.schema}${table} WHERE ${key} = ${id} ${more}`, [uid]);
}

function rangeOf(rows: readonly { seq: number }[]): [from: number, to: number] {
  const seqs = rows.map(({ seq }) => seq);
  return [Math.min(...seqs), Math.max(...seqs)];
}

async function requestsProblem(store: IndexStore, uid: string, requests: RequestRow[]): Promise<Mismatch | undefined> {
  if (requests.length === 0) return undefined;
  const among = `AND seq IN (${requests.map(({ seq }) => seq).join()})`;
  const stored = await rowsOf<RequestRow>(store, uid, "index_requests", INDEX_COLUMNS.request.join(), among);
  const bySeq = new Map(stored.map((row) => [row.seq, { ...row }]));
  const wrong = requests.find((row) => !isDeepStrictEqual(bySeq.get(row.seq), row));
  return wrong && mismatch("index_requests", wrong.seq);
}

export async function entriesProblem(
  store: IndexStore,
  uid: string,
  entries: IndexEntry[],
): Promise<Mismatch | undefined> {
  const texts = entries.flatMap((entry) => ("terms" in entry ? [entry] : []));
  const stored = texts.length > 0 ? await store.texts(uid, ...rangeOf(texts)) : [];
  const wrong = texts.find((text, at) => !isDeepStrictEqual(stored[at], text));
  if (wrong) return mismatch("index_texts", wrong.seq);
  return requestsProblem(
    store,
    uid,
    entries.flatMap((entry) => ("request" in entry ? [entry.request] : [])),
  );
}

/** `settled` is the number of requests that have an outcome. */
export async function headProblem(
  store: IndexStore,
  uid: string,
  head: IndexHead,
  settled: number,
): Promise<Mismatch | undefined> {
  const expected: [table: string, columns: string[], rows: object[]][] = [
    ["index_sessions", INDEX_COLUMNS.session, [head.session]],
    ["index_metadata", ["key", "value"], head.metadata],
    ["index_calls", INDEX_COLUMNS.call, head.calls],
    ["index_requests", ["count(*) AS requests"], [{ requests: settled + head.requests.length }]],
  ];
  const sorted = (rows: object[]): string[] => rows.map((row) => JSON.stringify(row, Object.keys(row).sort())).sort();
  for (const [table, columns, rows] of expected) {
    if (!isDeepStrictEqual(sorted(await rowsOf(store, uid, table, columns.join())), sorted(rows)))
      return mismatch(table);
  }
  return requestsProblem(store, uid, head.requests);
}
