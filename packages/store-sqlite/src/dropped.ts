import { setImmediate } from "node:timers/promises";
import type { Database } from "better-sqlite3";
import type { ProjectionFile } from "./projection-file.ts";

/**
 * Dropping a session's projections only replaces its uid with this marker, which no uid starts with. `freeDropped`
 * deletes the rows afterwards.
 */
export const DROPPED = "-";

const [ROWS_AT_ONCE, CHUNKS_AT_ONCE] = [512, 128];
const CURSORS = `SELECT id FROM cursors WHERE session = '${DROPPED}'`;
const USES = `SELECT chunk, holder FROM chunk_uses WHERE holder IN (SELECT id FROM chunk_holders WHERE session GLOB '${DROPPED}*')`;

/** Frees dropped projections and evicted chunks a few at a time, so that a long session holds up no other. */
export async function freeDropped(file: ProjectionFile): Promise<void> {
  const { write } = file.using(prepare);
  while (await write((freeSome) => freeSome())) await setImmediate();
}

/** The returned function frees one batch, and tells whether there may be more. */
function prepare(db: Database): () => boolean {
  const rows = db.prepare(
    `DELETE FROM rows WHERE rowid IN (SELECT rowid FROM rows WHERE owner IN (${CURSORS}) LIMIT ${ROWS_AT_ONCE})`,
  );
  const uses = db.prepare<[], { chunk: number; holder: number }>(`${USES} LIMIT ${CHUNKS_AT_ONCE}`);
  const use = db.prepare("DELETE FROM chunk_uses WHERE chunk = :chunk AND holder = :holder");
  const chunk = db.prepare(
    "DELETE FROM chunks WHERE id = :chunk AND NOT EXISTS (SELECT 1 FROM chunk_uses WHERE chunk = :chunk)",
  );
  return db.transaction((): boolean => {
    if (rows.run().changes === ROWS_AT_ONCE) return true;
    const some = uses.all();
    for (const each of some) for (const statement of [use, chunk]) statement.run(each);
    if (some.length === CHUNKS_AT_ONCE) return true;
    db.exec(`DELETE FROM snapshots WHERE owner IN (${CURSORS}); DELETE FROM cursors WHERE session = '${DROPPED}';
      DELETE FROM chunk_holders WHERE session GLOB '${DROPPED}*'`);
    return false;
  }).immediate;
}
