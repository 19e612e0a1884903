// Measures one subject, the same way for runledger and for a peer.
import { mkdirSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import { setImmediate as tick } from "node:timers/promises";
import { serve } from "../support/child.mjs";
import { bytesIn, flush } from "../support/files.mjs";
import { peakMiB, settle, sum } from "../support/measure.mjs";
import { characters, stepAt, steps } from "../workload.mjs";

const WARM_UP_STEPS = 200;
const WARM_UP_MS = 5000;

Socket.prototype.connect = () => {
  throw new Error("A subject tried to use the network.");
};

const load = (module) => import(new URL(`../${module}.mjs`, import.meta.url));
let [subject, store, pending] = [undefined, undefined, []];

/** Takes a step, and then any compaction that is due. It gives the milliseconds of the step's parts. */
async function advance(step) {
  const start = performance.now();
  const parts = await store.step(step);
  while (pending[0]?.after <= step.index) await store.compact(pending.shift());
  return parts ?? { write: performance.now() - start };
}

/** A context that lacks the last result would be quick for the wrong reason. */
function check(context, { callId }) {
  if (JSON.stringify(context).split(callId).length < 3) throw new Error(`The context lacks ${callId} or its result.`);
}

/** It is measured as JSON holds it, since a message object may refer to its text twice. */
const sizeOf = (context) => characters(JSON.parse(JSON.stringify(context)));

async function warmUp(folder, options) {
  mkdirSync(folder, { recursive: true });
  store = await subject.open(folder, options);
  const deadline = performance.now() + WARM_UP_MS;
  for (const step of steps(-WARM_UP_STEPS, 0)) {
    await advance(step);
    await store.context();
    await tick();
    if (performance.now() > deadline) break;
  }
  await store.close();
  rmSync(folder, { recursive: true });
}

serve({
  async open({ module, folder, options }) {
    subject = await load(module);
    await warmUp(`${folder}-warm-up`, options);
    mkdirSync(folder, { recursive: true });
    store = await subject.open(folder, options);
  },

  /** Writes a peer's history until `to` or a cap, and gives the step that comes next. */
  async fill({ folder, from, to, points, capMs, capBytes }) {
    pending = points;
    const deadline = performance.now() + capMs;
    let next = from;
    do {
      for (const step of steps(next, next + 20)) await advance(step);
      next += 20;
    } while (next < to && performance.now() < deadline && bytesIn(folder) < capBytes);
    flush(folder);
    return next;
  },

  /** Steps back to back, with the context after every `contextEvery`th. Time outside their parts is `deferred`. */
  async block({ from, to, points = [], contextEvery = 1 }) {
    pending.push(...points);
    const [samples, seq] = [[], store.session?.seq];
    let [deferred, context] = [0];
    for (const step of [...steps(from, to)]) {
      const parts = await advance(step);
      const start = performance.now();
      if ((step.index + 1) % contextEvery === 0) {
        context = await store.context();
        parts["next context"] = performance.now() - start;
      }
      const end = performance.now();
      await tick();
      deferred += performance.now() - end;
      samples.push({ index: step.index, parts, total: sum(Object.values(parts)) });
    }
    if (store.session) deferred += await settle();
    check(context, stepAt(to - 1));
    const taken = store.session ? await subject.compactionPoints(store.session, seq) : [];
    return { samples, deferred, characters: sizeOf(context), points: taken };
  },

  async close() {
    await store.close();
    return peakMiB();
  },

  async resume({ module, folder, options, last }) {
    const start = performance.now();
    subject = await load(module);
    const loaded = performance.now();
    store = await subject.open(folder, options);
    const context = await store.context();
    const end = performance.now();
    check(context, stepAt(last));
    await store.close();
    return { ms: end - loaded, withLoading: end - start, peakMiB: peakMiB(), characters: sizeOf(context) };
  },
});
