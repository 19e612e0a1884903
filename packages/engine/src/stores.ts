import { mkdirSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { quote, RunledgerError } from "@runledger/events";
import type { LedgerStore } from "@runledger/ledger";
import type { DerivedStores } from "@runledger/projections";
import { openSqliteLedger, openSqliteProjections } from "@runledger/store-sqlite";

export interface Stores extends DerivedStores {
  ledger: LedgerStore;
}

type Kind = "folder" | "postgres" | "eventstore";

const SCHEMES = new Map<string, Kind>([
  ["postgres", "postgres"],
  ["postgresql", "postgres"],
  ["esdb", "eventstore"],
  ["esdb+discover", "eventstore"],
  ["kurrentdb", "eventstore"],
  ["kurrentdb+discover", "eventstore"],
]);

/**
 * The stores at a location, with the projections there too unless they have one of their own. Without `create`, a
 * missing ledger is an error and nothing is made.
 */
export async function openStores(location: string, create: boolean, projections = location): Promise<Stores> {
  const [kind, projectionsKind] = [kindOf(location), kindOf(projections)];
  if (projectionsKind === "eventstore") {
    throw new RunledgerError(
      "invalid_input",
      "EventStoreDB holds only the ledger. Give a folder or a postgres:// URL as `projections`, or with --projections.",
    );
  }
  const ledger = await openLedgerStore(kind, location, create);
  if (kind === "folder") hideFromGit(location);
  if (projectionsKind === "folder" && projections !== location) hideFromGit(projections, create);
  try {
    // The file is opened on first use, by when the working directory may have changed.
    if (projectionsKind === "folder")
      return { ledger, ...openSqliteProjections(resolve(projections, "projections.db")) };
    return { ledger, ...(await (await import("@runledger/store-postgres")).openPostgresProjections(projections)) };
  } catch (error) {
    await ledger.close();
    throw error;
  }
}

/** Keeps the default folder out of `git status` with a .gitignore inside it. A folder of another name is left alone. */
function hideFromGit(folder: string, create = false): void {
  if (basename(resolve(folder)) !== ".runledger") return;
  try {
    if (create) mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(resolve(folder, ".gitignore"), "*\n", { flag: "wx", mode: 0o600 });
  } catch {
    // It has one already, or is read-only.
  }
}

/** Throws unless the location is a folder's. */
export function checkFolder(location: string): void {
  if (kindOf(location) !== "folder")
    throw new RunledgerError("invalid_input", "A backup goes into a folder, not to a URL.");
}

async function openLedgerStore(kind: Kind, location: string, create: boolean): Promise<LedgerStore> {
  switch (kind) {
    case "folder":
      return openSqliteLedger(resolve(location, "ledger.db"), { create });
    case "postgres":
      return (await import("@runledger/store-postgres")).openPostgresLedger(location, { create });
    case "eventstore":
      return (await import("@runledger/store-eventstore")).openEventStoreLedger(location, { create });
  }
}

function kindOf(location: string): Kind {
  const choices = "the path of a folder, a postgres:// URL or an esdb:// URL";
  if (typeof location !== "string" || location === "" || location.includes("\0"))
    throw new RunledgerError("invalid_input", `A store's location is ${choices}.`);
  if (/^(file:|sqlite3?:)?:memory:/i.test(location))
    throw new RunledgerError(
      "invalid_input",
      `There is no store in memory. Give ${choices}. A temporary folder will do.`,
    );
  // Only the scheme is quoted: the rest of a URL may hold a password.
  const [prefix, scheme] = /^([a-z][a-z\d+.-]+):\/\//i.exec(location) ?? [];
  // Taken for a path, a mistyped URL would become a folder with a password in its name.
  if (scheme === undefined && /:\/\/|^(postgres(ql)?|sqlite3?|file):|(^|[\s;])password=/i.test(location))
    throw new RunledgerError("invalid_input", `This location is a connection string of another form. Give ${choices}.`);
  const kind = scheme === undefined ? "folder" : SCHEMES.get(scheme.toLowerCase());
  if (kind) return kind;
  throw new RunledgerError("invalid_input", `There is no store for ${quote(prefix ?? "")}. Give ${choices}.`);
}
