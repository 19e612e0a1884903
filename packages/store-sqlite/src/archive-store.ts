import type { ArchiveStore, Chunk } from "@runledger/projections";
import type { Database } from "better-sqlite3";
import { DROPPED, freeDropped } from "./dropped.ts";
import type { ProjectionFile, Synchronous } from "./projection-file.ts";

export function sqliteArchive(file: ProjectionFile): ArchiveStore {
  const { read, write } = file.using(prepare);
  return {
    put: (session, chunks) => write((db) => db.put(session, chunks)),
    get: (digests) => read((db) => db.get(digests)),
    async evict(session) {
      await write((db) => db.evict(session));
      await freeDropped(file);
    },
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
  const evict = db.prepare<[string]>(`UPDATE chunk_holders SET session = '${DROPPED}' || id WHERE session = ?`);

  return {
    put: db.transaction((session: string, chunks: readonly Chunk[]): void => {
      const holder = holderOf.get(session) ?? Number(addHolder.run(session).lastInsertRowid);
      for (const { digest, data } of chunks) {
        putChunk.run(digest, data);
        addUse.run(digest, holder);
      }
    }).immediate,
    get: (digests) => get.all(JSON.stringify(digests)).map((data) => data ?? undefined),
    evict: (session) => void evict.run(session),
  };
}
