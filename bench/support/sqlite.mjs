import Database from "better-sqlite3";

export { Database };

/** The baseline: one plain table, as durable as the ledger. */
export function bareTable(path) {
  const db = new Database(path);
  db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON");
  db.exec("CREATE TABLE IF NOT EXISTS events (seq INTEGER PRIMARY KEY, json TEXT NOT NULL)");
  return { db, insert: db.prepare("INSERT INTO events (json) VALUES (?)") };
}

/** Loads the native driver, which otherwise happens on the first open. It gives SQLite's version. */
export function loadSqlite() {
  const db = new Database(":memory:");
  const version = db.prepare("SELECT sqlite_version()").pluck().get();
  db.close();
  return version;
}
