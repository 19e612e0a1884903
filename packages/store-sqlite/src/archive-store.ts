import type { ArchiveStore, Chunk } from "@runledger/projections";
import type { Database } from "better-sqlite3";
import type { ProjectionFile, Synchronous } from "./projection-file.ts";

const HOLDER = "(SELECT id FROM chunk_holders WHERE session = :session)";

export function sqliteArchive(file: ProjectionFile): ArchiveStore {
  const run = file.using(prepare);
  return {
    put: (session, chunks) => run((db) => db.put(session, chunks)),
    get: (digests) => run((db) => db.get(digests)),
    evict: (session) => run((db) => db.evict(session)),
  };
}

function prepare(db: Database): Synchronous<ArchiveStore> {
  const holderOf = db.prepare<[string], number>("SELECT id FROM chunk_holders WHERE session = ?").pluck();
  const addHolder = db.prepare<[string]>("INSERT INTO chunk_holders (session) VALUES (?)");
  const putChunk = db.prepare<[string, Uint8Array]>(
    `INSERT INTO chunks (digest, data) VALUES (unhex(?), ?)
     ON CONFLICT (digest) DO UPDATE SET data = excluded.data WHERE data != excluded.data`,
  );
  const addUse = db.prepare<[string, number]>(
    "INSERT OR IGNORE INTO chunk_uses VALUES ((SELECT id FROM chunks WHERE digest = unhex(?)), ?)",
  );
  const get = db
    .prepare<[string], Uint8Array | null>(
      "SELECT (SELECT data FROM chunks WHERE digest = unhex(wanted.value)) FROM json_each(?) AS wanted",
    )
    .pluck();
  const evictions = [
    `DELETE FROM chunks WHERE id IN (SELECT chunk FROM chunk_uses WHERE holder = ${HOLDER})
     AND NOT EXISTS (SELECT 1 FROM chunk_uses WHERE chunk = chunks.id AND holder != ${HOLDER})`,
    `DELETE FROM chunk_uses WHERE holder = ${HOLDER}`,
    "DELETE FROM chunk_holders WHERE session = :session",
  ].map((sql) => db.prepare<{ session: string }>(sql));

  return {
    put: db.transaction((session: string, chunks: readonly Chunk[]): void => {
      const holder = holderOf.get(session) ?? Number(addHolder.run(session).lastInsertRowid);
      for (const { digest, data } of chunks) {
        putChunk.run(digest, data);
        addUse.run(digest, holder);
      }
    }).immediate,
    get: (digests) => get.all(JSON.stringify(digests)).map((data) => data ?? undefined),
    evict: db.transaction((session: string): void => {
      for (const statement of evictions) statement.run({ session });
    }).immediate,
  };
}
