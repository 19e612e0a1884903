import { RunledgerError } from "@runledger/events";
import type { Database } from "better-sqlite3";

/** What kind of file this is, and how it is laid out. */
export interface Layout {
  applicationId: number;
  /** The SQL that leads to version 1, 2 and so on. One that has been released is never edited. */
  migrations: readonly string[];
  /** The content can be rebuilt by replay, so a file of an unknown version is emptied instead of refused. */
  disposable?: true;
  synchronous: "FULL" | "NORMAL";
  /** How long to wait for another process's write. */
  lockWaitMs: number;
}

/** Added to every new file. `due` counts the scrubs that were postponed because a reader was in the way. */
export const SCRUBS_TABLE = "CREATE TABLE scrubs (due INTEGER NOT NULL) STRICT; INSERT INTO scrubs VALUES (0)";

/** `undefined` if the file has no tables yet. It only reads, and throws if the file is not ours or is too new. */
export function versionOf(db: Database, layout: Layout): number | undefined {
  const found = db
    .prepare<[], { id: number; version: number; objects: number }>(
      `SELECT application_id AS id, user_version AS version, (SELECT count(*) FROM sqlite_schema) AS objects
       FROM pragma_application_id, pragma_user_version`,
    )
    .get();
  if (!found || found.objects === 0) return undefined;
  if (found.id !== layout.applicationId) {
    throw new RunledgerError("unsupported_format", `${db.name} is a SQLite database, but not one of runledger's.`);
  }
  const known = layout.migrations.length;
  if (found.version <= known || layout.disposable) return found.version;
  throw new RunledgerError(
    "unsupported_format",
    `${db.name} has format ${found.version}, and this release reads up to ${known}. Upgrade runledger.`,
  );
}

/** Applies the missing migrations in one transaction. Of several processes, one migrates and the others wait. */
export function migrate(db: Database, layout: Layout): void {
  db.transaction(() => {
    const found = versionOf(db, layout);
    const version = found ?? 0;
    if (version === layout.migrations.length) return;
    const startsAfresh = layout.disposable && (version < 1 || version > layout.migrations.length);
    if (startsAfresh) dropTables(db);
    for (const sql of layout.migrations.slice(startsAfresh ? 0 : version)) db.exec(sql);
    if (found === undefined) db.exec(SCRUBS_TABLE);
    db.pragma(`application_id = ${layout.applicationId}`);
    db.pragma(`user_version = ${layout.migrations.length}`);
  }).immediate();
}

/** A virtual table has no root page. It goes first, and takes its own tables with it. */
function dropTables(db: Database): void {
  const drops = db.prepare<[], string>(
    `SELECT format('DROP %s IF EXISTS "%w"', type, name) FROM sqlite_schema
     WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY rootpage > 0`,
  );
  db.pragma("defer_foreign_keys = ON");
  for (const drop of drops.pluck().all()) db.exec(drop);
}
