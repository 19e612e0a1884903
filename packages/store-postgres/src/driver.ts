import { messageOf, quote, RunledgerError } from "@runledger/events";
import type pg from "pg";
import type { Settings } from "./settings.ts";

const CONNECT_MS = 10_000;
const BYTEA = 17;
/** By type OID; other types are read as text. The driver's own table is global, and an application may change it. */
const PARSERS = new Map<number, (text: string) => unknown>([
  [16, (text) => text === "t"],
  [BYTEA, parseBytea],
  // int8, int2, int4 and float8. No stored integer is past 2^53.
  ...[20, 21, 23, 701].map((oid) => [oid, Number] as const),
]);
/**
 * SQLSTATEs worth a retry: a lost connection; a server that is stopping, starting, full or read-only; a deadlock or
 * serialisation failure; a transaction left idle.
 */
const TRANSIENT_STATES = /^(08...|57P0[1235]|53300|40001|40P01|25P03|25006)$/;
const URL_SHAPE = "Write postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded";

const badUrl = (problem: string): RunledgerError =>
  new RunledgerError("invalid_input", `The PostgreSQL URL cannot be used. ${problem}.`);

/** What the driver threw, without its details: those may quote a row. */
export class DriverFailure extends Error {
  /** The SQLSTATE, if it was the server that refused. */
  readonly state: string | undefined;

  constructor(error: unknown) {
    // Failing to reach a host that has several addresses gives an error with no message of its own.
    super(messageOf(error instanceof AggregateError ? error.errors[0] : error));
    this.state = error instanceof Error && "severity" in error && "code" in error ? String(error.code) : undefined;
  }

  /** During a switchover, a new connection may reach the new primary. */
  get isReadOnly(): boolean {
    return this.state === "25006";
  }

  /** `statement_timeout` or `lock_timeout`. */
  get isTimeout(): boolean {
    return this.state === "57014" || this.state === "55P03";
  }

  get isTransient(): boolean {
    return this.state === undefined || TRANSIENT_STATES.test(this.state);
  }
}

export function driverFailed(error: unknown): never {
  throw new DriverFailure(error);
}

async function loadDriver(): Promise<typeof pg> {
  try {
    return (await import("pg")).default;
  } catch (cause) {
    if (!(cause instanceof Error && "code" in cause && /MODULE_NOT_FOUND$/.test(String(cause.code)))) throw cause;
    const message = "A postgres:// store needs the package pg. Install it beside runledger: npm install pg";
    throw new RunledgerError("driver_missing", message, { cause });
  }
}

/**
 * Whether an `@` comes past the host, other than in a parameter's value. A password with `/`, `?` or `#` in it has then
 * ended the host early, and parts of it would be looked up and quoted as the host, the port and the database.
 */
function hasStrayAt(url: string): boolean {
  const [, path = "", query = "", fragment = ""] = /\/\/[^/?#]*([^?#]*)([^#]*)(.*)/s.exec(url) ?? [];
  return [path, query.replace(/=[^&]*/g, ""), fragment].some((part) => part.includes("@"));
}

/** Makes a pool, which connects on first use. `where` names the database in errors, without the password. */
export async function createPool(url: string, settings: Settings): Promise<{ pool: pg.Pool; where: string }> {
  const { Client, Pool } = await loadDriver();
  const config: pg.PoolConfig = {
    connectionString: url,
    fallback_application_name: "runledger",
    max: settings.poolSize,
    connectionTimeoutMillis: Math.min(CONNECT_MS, settings.silenceMs),
    allowExitOnIdle: true,
    keepAlive: true,
    types: { getTypeParser: (oid: number) => PARSERS.get(oid) ?? String },
  };
  if (hasStrayAt(url)) throw badUrl(URL_SHAPE);
  let target: pg.Client;
  try {
    target = new Client(config);
  } catch (error) {
    const isFile = error instanceof Error && "syscall" in error;
    throw badUrl(isFile ? "A certificate or key file that it names cannot be read" : URL_SHAPE);
  }
  const pool = new Pool(config);
  // Unhandled, these events would end the process. The pool drops a broken idle connection; a busy one fails its query.
  pool.on("error", () => undefined);
  pool.on("connect", (client) => client.on("error", () => undefined));
  return { pool, where: `the PostgreSQL database ${quote(target.database ?? "")} at ${target.host}:${target.port}` };
}

/** Parses both the hex and the escape format, either of which the server's `bytea_output` may select. */
function parseBytea(text: string): Buffer {
  if (text.startsWith("\\x")) return Buffer.from(text.slice(2), "hex");
  const unescaped = text.replace(/\\(\\|[0-7]{3})/g, (_, code: string) =>
    code === "\\" ? code : String.fromCharCode(Number.parseInt(code, 8)),
  );
  return Buffer.from(unescaped, "latin1");
}

/** A `bytea[]` parameter in the binary format. The driver would send it as text, at twice the size. */
export function byteaArray(items: readonly Uint8Array[]): Buffer {
  const header = [1, 0, BYTEA, items.length, 1]; // dimensions, has nulls, element type, length, first index
  const array = Buffer.allocUnsafe(items.reduce((bytes, item) => bytes + 4 + item.length, 4 * header.length));
  let at = 0;
  for (const word of header) at = array.writeInt32BE(word, at);
  for (const item of items) {
    at = array.writeInt32BE(item.length, at);
    array.set(item, at);
    at += item.length;
  }
  return array;
}
