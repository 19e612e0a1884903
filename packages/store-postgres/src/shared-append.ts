import { batching, type NewRecord } from "@runledger/ledger";
import type { Database } from "./database.ts";
import { byteaArray } from "./driver.ts";

/** One record, and the head that it was sealed on. */
interface Single {
  uid: string;
  afterHash: string;
  record: NewRecord;
}

/** `unknown` may have been committed. `declined` was not, and the full append must find out why. */
type Result = "stored" | "declined" | "unknown";

export type SharedAppend = (single: Single) => Promise<Result>;

/** Small enough that the server stores one batch while this process seals the next. */
const MAX_RECORDS = 8;
const MAX_BYTES = 1024 * 1024;
const ONE = "SELECT runledger.append_event($1,$2,$3,$4,$5,$6,$7) AS stored";
const MANY = `SELECT runledger.append_event(uid, after, seq, type, hash, key, record) AS stored
  FROM unnest($1::text[], $2::bytea[], $3::bigint[], $4::text[], $5::bytea[], $6::text[], $7::bytea[])
  WITH ORDINALITY AS each (uid, after, seq, type, hash, key, record, place) ORDER BY place`;

function valuesOf({ uid, afterHash, record: { seq, type, hash, key, bytes } }: Single): unknown[] {
  return [uid, Buffer.from(afterHash, "hex"), seq, type, Buffer.from(hash, "hex"), key, bytes];
}

function columnsOf([first = [], ...rest]: unknown[][]): unknown[] {
  return first.map((value, at) => {
    const column = [value, ...rest.map((row) => row[at])];
    return column.every((each) => each instanceof Uint8Array) ? byteaArray(column) : column;
  });
}

/** Group commit: appends to different sessions at the same moment share a round trip and a commit. It never retries. */
export function sharedAppend(db: Database): SharedAppend {
  async function send(singles: Single[]): Promise<Result[]> {
    const rows = singles.map(valuesOf);
    let failure: Result = "declined";
    const inDoubt = (cutOff: boolean): boolean => {
      if (cutOff) failure = "unknown";
      return cutOff;
    };
    try {
      const [sql, values] = rows.length === 1 ? [ONE, rows[0]] : [MANY, columnsOf(rows)];
      const replies = await db.query<{ stored: boolean }>(sql, values, { retryMs: 0, inDoubt });
      return replies.map(({ stored }) => (stored ? "stored" : "declined"));
    } catch {
      // Each append is then retried on its own, and reports the error if it persists.
      return singles.map(() => failure);
    }
  }
  return batching(send, ({ record }) => Math.max(1 / MAX_RECORDS, record.bytes.length / MAX_BYTES));
}
