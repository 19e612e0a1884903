import { openEventStoreLedger } from "@runledger/store-eventstore";
import { onTestFinished, vi } from "vitest";
import { StandIn } from "./server.ts";

/** A store that is closed when the test ends. */
export async function connect(url, create = true) {
  const store = await openEventStoreLedger(url, { create });
  onTestFinished(() => store.close());
  return store;
}

export async function setUp({ nodes = 1, options = "" } = {}) {
  const server = await StandIn.start(nodes);
  return { server, store: await connect(server.url(options)) };
}

/** Short enough to wait for. A call that misses it on a loaded machine is only tried again. */
export const SHORT_DEADLINE = "defaultDeadline=500";

export const isCommit = ({ kind, stream }) => kind !== "read" && stream.startsWith("runledger.session-");

/** Gives the next call that matches this fault, which may be a function that takes its time. */
export function once(server, matches, fault) {
  server.fault = (call) => {
    if (!matches(call)) return undefined;
    server.fault = () => undefined;
    return typeof fault === "function" ? fault(call) : fault;
  };
}

/** Runs `work` on a store that dies once this many of its writes are stored. `false` if it finished first. */
export async function crashes(server, writes, work) {
  const store = await connect(server.url());
  let left = writes;
  server.fault = ({ kind }) => (kind !== "read" && left-- <= 0 ? store.close().then(() => "silent") : undefined);
  try {
    await work(store);
    return false;
  } catch (error) {
    if (error.code !== "closed") throw error;
    return true;
  } finally {
    server.fault = () => undefined;
  }
}

/** The calls that `work` makes. */
export async function callsOf(server, work) {
  const from = server.calls.length;
  await work();
  return server.calls.slice(from);
}

/** The streams that hold this text, hidden events included. */
export const holding = (server, text) => [
  ...new Set(server.log.all.filter(({ data }) => Buffer.from(data).includes(text)).map(({ stream }) => stream)),
];

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 5 });
