import { type Blobs, RunledgerError } from "@runledger/events";
import type { NewRecord, SessionInfo } from "@runledger/ledger";
import type { Database, RunOptions } from "./database.ts";
import { byteaArray } from "./driver.ts";

/** The server drops a connection that sends it a message of 1 GiB. */
const MAX_BATCH_BYTES = 960 * 1024 * 1024;

interface SessionRow {
  uid: string;
  name: string | null;
  created_at: number;
  parent_uid: string | null;
  parent_seq: number | null;
}

/** The sessions that `clauses` select, in which `$1` and so on are `values`. */
export async function selectSessions(db: Database, clauses: string, ...values: string[]): Promise<SessionInfo[]> {
  const sql = `SELECT uid, name, created_at, parent_uid, parent_seq FROM runledger.sessions WHERE ${clauses}`;
  return (await db.query<SessionRow>(sql, values)).map(({ uid, name, created_at, parent_uid, parent_seq }) => ({
    uid,
    name: name ?? uid,
    createdAt: created_at,
    ...(parent_uid !== null && parent_seq !== null && { parent: { uid: parent_uid, seq: parent_seq } }),
    ...(name === null && { retired: true }),
  }));
}

export function sessionValues({ uid, createdAt, parent }: Omit<SessionInfo, "name">): unknown[] {
  return [uid, createdAt, parent?.uid, parent?.seq];
}

/** A batch as arguments of the SQL functions: one array per column. */
export function batchValues(records: readonly NewRecord[], blobs: Blobs = new Map()): unknown[] {
  const [bodies, media] = [records.map(({ bytes }) => bytes), [...blobs.values()]];
  if ([...bodies, ...media].reduce((sum, bytes) => sum + bytes.length, 0) > MAX_BATCH_BYTES)
    throw new RunledgerError("limit_exceeded", "On PostgreSQL a batch holds at most 960 MiB. Append it in parts.");
  const uses = records.flatMap(({ seq, media: digests = [] }) => digests.map((digest) => ({ seq, digest })));
  return [
    ...(["seq", "type", "hash", "key"] as const).map((column) => records.map((record) => record[column])),
    byteaArray(bodies),
    uses.map(({ seq }) => seq),
    uses.map(({ digest }) => digest),
    [...blobs.keys()],
    byteaArray(media),
  ];
}

/** The statement that calls one of the ledger's functions with these values. */
export function callOf(name: string, values: readonly unknown[]): string {
  return `SELECT * FROM runledger.${name}(${values.map((_, at) => `$${at + 1}`).join(",")}) AS value`;
}

/** Calls a function that writes. `values` is told whether an earlier attempt may have been committed. */
export function write(
  db: Database,
  name: string,
  values: (resent: boolean) => unknown[],
  options?: RunOptions,
): Promise<"done" | "refused" | "missing" | undefined> {
  return db.run(
    async (connection, cutOff) => {
      const given = values(cutOff);
      const [row] = await connection.query<{ value: "done" | "refused" | "missing" }>(callOf(name, given), given);
      return row?.value;
    },
    { ...options, inDoubt: (cutOff) => cutOff },
  );
}
