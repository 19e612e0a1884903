import { batching } from "@runledger/ledger";
import type { ArchiveStore, Chunk } from "@runledger/projections";
import { type Database, LONG_SILENCE_MS } from "./database.ts";
import { byteaArray } from "./driver.ts";

const BATCH_CHUNKS = 1024;
const BATCH_BYTES = 1024 * 1024;

type Put = { session: string; chunks: readonly Chunk[] };

export function postgresArchive(db: Database): ArchiveStore {
  const put = batching(
    async (puts: Put[]) => {
      const sessions = puts.flatMap(({ session, chunks }) => chunks.map(() => session));
      const chunks = puts.flatMap((each) => each.chunks);
      const digests = byteaArray(chunks.map(({ digest }) => Buffer.from(digest, "hex")));
      const data = byteaArray(chunks.map((chunk) => chunk.data));
      await db.query("SELECT runledger.put_chunks($1, $2, $3)", [sessions, digests, data]);
      return puts.map(() => undefined);
    },
    ({ chunks }) => chunks.reduce((share, { data }) => share + 1 / BATCH_CHUNKS + data.length / BATCH_BYTES, 0),
  );
  return {
    put: (session, chunks) => put({ session, chunks }),
    async get(digests) {
      const found = await db.query<{ data: Uint8Array | null }>(
        `SELECT (SELECT data FROM runledger.chunks WHERE digest = decode(wanted.hex, 'hex'))
         FROM unnest($1::text[]) WITH ORDINALITY AS wanted (hex, place) ORDER BY place`,
        [digests],
      );
      return found.map(({ data }) => data ?? undefined);
    },
    async evict(session) {
      await db.query("SELECT runledger.evict_chunks($1)", [session], { silenceMs: LONG_SILENCE_MS });
    },
  };
}
