import type { ArchiveStore, Chunk } from "@runledger/projections";
import type { Database } from "better-sqlite3";
import type { ProjectionFile } from "./projection-file.ts";

const HOLDER = "(SELECT id FROM chunk_holders WHERE session = :session)";

interface Operations {
  put(session: string, chunks: readonly Chunk[]): void;
  get(digest: string): Uint8Array | undefined;
  evict(session: string): void;
}

export function sqliteArchive(file: ProjectionFile): ArchiveStore {
  const run = file.using(prepare);
  return {
    put: (session, chunks) => run((db) => db.put(session, chunks)),
    get: (digest) => run((db) => db.get(digest)),
    evict: (session) => run((db) => db.evict(session)),
  };
}

function prepare(db: Database): Operations {
  const addHolder = db.prepare<[string]>("INSERT OR IGNORE INTO chunk_holders (session) VALUES (?)");
  const putChunk = db.prepare<Chunk>(
    `INSERT INTO chunks (digest, data) VALUES (unhex(:digest), :data)
     ON CONFLICT (digest) DO UPDATE SET data = excluded.data WHERE data != excluded.data`,
  );
  const addUse = db.prepare<{ session: string; digest: string }>(
    `INSERT OR IGNORE INTO chunk_uses VALUES ((SELECT id FROM chunks WHERE digest = unhex(:digest)), ${HOLDER})`,
  );
  const get = db.prepare<[string], Pick<Chunk, "data">>("SELECT data FROM chunks WHERE digest = unhex(?)");
  const evictions = [
    `DELETE FROM chunks WHERE id IN (SELECT chunk FROM chunk_uses WHERE holder = ${HOLDER})
     AND NOT EXISTS (SELECT 1 FROM chunk_uses WHERE chunk = chunks.id AND holder != ${HOLDER})`,
    `DELETE FROM chunk_uses WHERE holder = ${HOLDER}`,
    "DELETE FROM chunk_holders WHERE session = :session",
  ].map((sql) => db.prepare<{ session: string }>(sql));

  return {
    put: db.transaction((session: string, chunks: readonly Chunk[]): void => {
      addHolder.run(session);
      for (const chunk of chunks) {
        putChunk.run(chunk);
        addUse.run({ session, digest: chunk.digest });
      }
    }).immediate,
    get: (digest) => get.get(digest)?.data,
    evict: db.transaction((session: string): void => {
      for (const statement of evictions) statement.run({ session });
    }).immediate,
  };
}
