import type { ArchiveStore } from "@runledger/projections";
import { type Database, LONG_SILENCE_MS } from "./database.ts";
import { byteaArray } from "./driver.ts";

export function postgresArchive(db: Database): ArchiveStore {
  return {
    async put(session, chunks) {
      const digests = byteaArray(chunks.map(({ digest }) => Buffer.from(digest, "hex")));
      const data = byteaArray(chunks.map((chunk) => chunk.data));
      await db.query("SELECT runledger.put_chunks($1, $2, $3)", [session, digests, data]);
    },
    get: (digest) =>
      db.value("SELECT data AS value FROM runledger.chunks WHERE digest = $1", [Buffer.from(digest, "hex")]),
    async evict(session) {
      await db.query("SELECT runledger.evict_chunks($1)", [session], { silenceMs: LONG_SILENCE_MS });
    },
  };
}
