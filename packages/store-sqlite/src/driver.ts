import { createRequire } from "node:module";
import { RunledgerError } from "@runledger/events";
import type Sqlite from "better-sqlite3";

/** From version 13 the driver needs this Node-API, and where Node lacks it the process crashes. */
const NODE_API = 10;

let loading: Promise<typeof Sqlite> | undefined;

/** better-sqlite3, with its native part known to load. */
export function loadDriver(): Promise<typeof Sqlite> {
  loading ??= load();
  return loading;
}

async function load(): Promise<typeof Sqlite> {
  const { default: Driver } = await import("better-sqlite3");
  // npm chooses a version that suits Node, but other package managers take the newest.
  if (Number(process.versions.napi) < NODE_API) {
    const { version }: { version: string } = createRequire(import.meta.url)("better-sqlite3/package.json");
    if (Number.parseInt(version, 10) >= 13) {
      throw new RunledgerError(
        "driver_missing",
        `better-sqlite3 ${version} cannot run on Node ${process.versions.node}. ` +
          "Use Node 22.14 or later, or hold better-sqlite3 to version 12.",
      );
    }
  }
  try {
    new Driver(":memory:").close();
  } catch (cause) {
    throw new RunledgerError(
      "driver_missing",
      `better-sqlite3 is not built for Node ${process.versions.node}. ` +
        "Allow its install script, then run `npm rebuild better-sqlite3`.",
      { cause },
    );
  }
  return Driver;
}
