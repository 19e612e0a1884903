import { execFile, spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import {
  appendFileSync,
  chownSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";

const DEBIAN = "/usr/lib/postgresql";
const output = (command, ...args) => spawnSync(command, args, { encoding: "utf8" }).stdout?.trim();

/** The first of `folders`, and then of the PATH, that holds `program`. */
export function folderOf(program, folders) {
  return [...folders, ...(process.env.PATH ?? "").split(delimiter)].find((at) => at && existsSync(join(at, program)));
}

/** The folder of PostgreSQL's server programs, if they are installed. */
export function postgresBinaries() {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
  const debian = versions.map((version) => join(DEBIAN, version, "bin"));
  const folder = folderOf("postgres", debian) ?? folderOf("postgres", [output("pg_config", "--bindir")]);
  // The PATH may hold links to only some of the programs.
  return folder && dirname(realpathSync(join(folder, "postgres")));
}

/** A temporary folder, and the options to spawn a server in it. Servers refuse to run as root. */
export function serverHome() {
  const cwd = mkdtempSync(join(tmpdir(), "runledger-pg-"));
  if (process.getuid?.() !== 0) return { cwd };
  const user = output("id", "-u", "postgres") ? "postgres" : "nobody";
  const [uid, gid] = ["-u", "-g"].map((flag) => Number(output("id", flag, user)));
  chownSync(cwd, uid, gid);
  return { cwd, uid, gid };
}

/** A loopback port below the ephemeral range, so that no client's socket takes it while its server restarts. */
export async function freePort() {
  for (let tries = 1; ; tries++) {
    const port = 15_000 + Math.floor(Math.random() * 15_000);
    const server = createServer().listen(port, "127.0.0.1");
    try {
      await once(server, "listening");
      await once(server.close(), "close");
      return port;
    } catch (error) {
      if (tries === 50) throw error;
    }
  }
}

/** Runs SQL on a connection of its own, and gives the rows of the last statement. */
export async function sql(url, text, values) {
  const { default: pg } = await import("pg");
  const client = new pg.Client(url);
  client.on("error", () => {});
  await client.connect();
  try {
    return [await client.query(text, values)].flat().at(-1).rows;
  } finally {
    await client.end();
  }
}

/** Makes an empty database on the server at `url`, and gives its URL. */
export async function createDatabase(url, prefix = "runledger", options = "") {
  const name = `${prefix}_${randomBytes(6).toString("hex")}`;
  await sql(url, `CREATE DATABASE ${name} ${options}`);
  return Object.assign(new URL(url), { pathname: `/${name}` }).href;
}

/** Stops the cluster in `home` and removes it. */
export async function destroyCluster(home) {
  await pgCtl(home, "stop", "-m", "immediate").catch(() => {});
  rmSync(home.cwd, { recursive: true, force: true, maxRetries: 5 });
}

const run = (home, program, ...args) => promisify(execFile)(join(postgresBinaries(), program), args, home);
const pgCtl = (home, ...args) => run(home, "pg_ctl", "-D", "data", "-w", "-t", "100", ...args);

// The server is a daemon, so it would outlive an owner that is killed.
const WATCHDOG = `
  while [ -d "$2" ] && { [ -d "/proc/$1" ] || kill -0 "$1"; }; do sleep 1; done
  [ -d "$2" ] && { "$3" -D "$2/data" stop -m immediate; rm -rf "$2"; }`;

/**
 * Starts a throwaway cluster on loopback, with PostgreSQL's own durability unless `settings` say otherwise. It is
 * removed by `destroy`, or else soon after the process `ownerPid` ends. A mode is "fast" or "immediate" (a crash).
 */
export async function startCluster({ settings = {}, ownerPid = process.pid } = {}) {
  if (!postgresBinaries()) throw new Error("PostgreSQL's server programs are not installed.");
  const home = serverHome();
  const watchdog = ["-c", WATCHDOG, "sh", String(ownerPid), home.cwd, join(postgresBinaries(), "pg_ctl")];
  spawn("sh", watchdog, { ...home, detached: true, stdio: "ignore" }).unref();

  const [password, port] = [randomBytes(12).toString("hex"), await freePort()];
  writeFileSync(join(home.cwd, "password"), password);
  const access = ["-U", "postgres", "-A", "scram-sha-256", "--pwfile=password"];
  await run(home, "initdb", "-D", "data", ...access, "-E", "UTF8", "--locale=C", "--no-sync");
  const all = { listen_addresses: "127.0.0.1", port, unix_socket_directories: "", max_connections: 300, ...settings };
  const lines = Object.entries(all).map(([name, value]) => `${name} = '${value}'\n`);
  appendFileSync(join(home.cwd, "data", "postgresql.conf"), lines.join(""));

  const url = `postgres://postgres:${password}@127.0.0.1:${port}/postgres`;
  const cluster = {
    url,
    port,
    home,
    log: () => readFileSync(join(home.cwd, "log"), "utf8"),
    freshDatabase: () => createDatabase(url),
    async start() {
      await pgCtl(home, "start", "-l", "log").catch((cause) => {
        throw new Error(`PostgreSQL did not start:\n${cluster.log()}`, { cause });
      });
    },
    stop: async (mode = "fast") => void (await pgCtl(home, "stop", "-m", mode)),
    restart: (mode = "fast") => cluster.stop(mode).then(cluster.start),
    destroy: () => destroyCluster(home),
  };
  await cluster.start();
  return cluster;
}
