import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { describe, expect, onTestFinished, vi } from "vitest";
import { Engine } from "../../packages/engine/src/engine.ts";
import { openStores } from "../../packages/engine/src/stores.ts";
import { Ledger } from "../../packages/runtime/src/ledger.ts";
import { scratch } from "../ledger/support.ts";
import { CLI } from "../support/cli.ts";
import { describePostgres, freshDatabase } from "../support/postgres.ts";

export const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

/** Runs a suite on both engines. It is given the function that makes a location. */
export function onEachEngine(name, suite) {
  describe(`${name} on SQLite`, () => suite(async () => scratch()));
  describePostgres(`${name} on PostgreSQL`, () => suite(freshDatabase));
}

/** A ledger that leaves projecting to workers, with a view of its stores that no read can heal. */
export async function runtimeAt(location, { wrap = (stores) => stores, ...options } = {}) {
  const stores = await openStores(location, true);
  const ledger = new Ledger(new Engine(wrap(stores), { background: false, onNotice: () => {}, ...options }));
  onTestFinished(() => ledger.close());
  const cursors = async ({ uid }) =>
    Object.fromEntries(
      (await stores.projections.cursors(uid)).map((each) => [`${each.projector} ${each.version}`, each.seq]),
    );
  /** Waits until these projectors' stored cursors are at the session's end. */
  const projected = (session, ...names) =>
    eventually(async () =>
      expect(await cursors(session)).toMatchObject(Object.fromEntries(names.map((name) => [name, session.seq]))),
    );
  return { ledger, stores, cursors, projected };
}

export const BUILT_IN = ["transcript 2", "archive 1", "checkpoints 1", "fingerprints 1", "bill 1", "index 1"];

function logOf(entries) {
  const logged = (event, more = {}) =>
    eventually(() => expect(entries).toContainEqual(expect.objectContaining({ event, ...more })));
  return { entries, logged, events: () => entries.map(({ event }) => event) };
}

/** A worker in this process. */
export function work(ledger, options = {}) {
  const [entries, stopping] = [[], new AbortController()];
  const done = ledger.work({ pollMs: 10, signal: stopping.signal, log: (entry) => entries.push(entry), ...options });
  const stop = () => {
    stopping.abort();
    return done;
  };
  onTestFinished(stop);
  return { ...logOf(entries), stop };
}

/** A worker process of the built command line. */
export function spawnWorker(location, args = [], env = {}) {
  const child = spawn(process.execPath, [CLI, "worker", "--store", location, ...args], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const entries = [];
  createInterface(child.stderr).on("line", (line) => entries.push(line.startsWith("{") ? JSON.parse(line) : { line }));
  const exited = once(child, "close").then(([code, signal]) => signal ?? code);
  const kill = (signal) => {
    child.kill(signal);
    return exited;
  };
  onTestFinished(() => kill("SIGKILL"));
  return { ...logOf(entries), exited, kill };
}

/** A projector that counts users' messages. */
export const counter = (version, onMessage = (_event) => {}) => ({
  name: "counter",
  version,
  initial: () => ({ count: 0 }),
  apply(state, event, rows) {
    if (event.type !== "user.message") return;
    onMessage(event);
    state.count += version;
    rows.put("last", state.count);
  },
});

/** Waits until no job is pending. */
export const idle = (ledger) =>
  eventually(async () => {
    const backlog = await ledger.backlog();
    expect(backlog).not.toEqual([]);
    expect(backlog.filter(({ pending, backfilling }) => pending > 0 || backfilling)).toEqual([]);
  });
