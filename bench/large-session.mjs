// Writes one large session: node bench/large-session.mjs FOLDER MEGABYTES [checkpoints|none] [ID]
// With `checkpoints` it is compacted as a live agent's would be. With `none` it is all tail, as an import is.
import { pathToFileURL } from "node:url";
import { openLedger } from "runledger";
import { sourceText } from "./source-text.mjs";

export const SHAPES = ["checkpoints", "none"];

const CALLS_PER_STEP = 3;
const STEPS_PER_TURN = 20;
/** About what fills a window of 200,000 tokens. */
const CHECKPOINT_BYTES = 600_000;
const HUGE_EVERY = 10_000;

/** The same sequence in [0, 1) on every run. */
function seeded() {
  let state = 1;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

/** Results of source text: a median of 1 KB, a tail to 60 KB, and one of 2 to 6 MB in every 10,000. */
function results() {
  const random = seeded();
  const source = sourceText();
  const text = source.repeat(Math.ceil(6e6 / source.length) + 1);
  let count = 0;
  return () => {
    const normal = Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
    const huge = ++count % HUGE_EVERY === HUGE_EVERY / 2;
    const length = huge ? 2e6 + random() * 4e6 : Math.min(60_000, 1000 * Math.exp(1.9 * normal));
    const from = Math.floor(random() * source.length);
    return `// file ${count}\n${text.slice(from, from + Math.ceil(length))}`;
  };
}

function answer(step) {
  const calls = Array.from({ length: CALLS_PER_STEP }, (_, index) => ({
    type: "call",
    id: `call_${step}_${index}`,
    name: "read_file",
    arguments: JSON.stringify({ path: `src/part-${step}/file-${index}.ts` }),
  }));
  const content = [{ type: "text", text: `Reading part ${step}.` }, ...calls];
  return { type: "model.responded", payload: { content, stopReason: "calls" } };
}

function checkpoint({ seq, hash }, last, summary) {
  const range = { fromSeq: (last?.throughSeq ?? 0) + 1, throughSeq: seq, sourceHash: hash, predecessor: last?.id };
  return { type: "context.compacted", payload: { ...range, reason: "pressure", method: "summary", summary } };
}

/** Appends steps until their results come to `megabytes`. It stores no projections. */
export async function writeLargeSession(folder, megabytes, shape = "checkpoints", id = "large") {
  if (!(megabytes > 0) || !SHAPES.includes(shape)) throw new Error(`Give megabytes, then ${SHAPES.join(" or ")}.`);
  const ledger = await openLedger(folder, { background: false });
  try {
    const session = await ledger.session(id);
    const nextResult = results();
    let bytes = 0;
    let last;
    for (let step = 0; bytes < megabytes * 1e6; step++) {
      const request = { type: "user.message", payload: { content: `Review the code from part ${step} on.` } };
      const { events } = await session.append([...(step % STEPS_PER_TURN === 0 ? [request] : []), answer(step)]);
      const outputs = Array.from({ length: CALLS_PER_STEP }, nextResult);
      const finished = await session.append(
        outputs.map((content, index) => ({
          type: "tool.finished",
          payload: { call: { eventId: events.at(-1).id, index }, name: "read_file", outcome: "ok", content },
        })),
      );
      for (const output of outputs) bytes += output.length;
      if (shape === "none" || bytes - (last?.bytes ?? 0) < CHECKPOINT_BYTES) continue;
      const summary = `The review has reached part ${step}. `.repeat(100);
      const [receipt] = (await session.append([checkpoint(finished.events.at(-1), last, summary)])).events;
      last = { id: receipt.id, throughSeq: finished.seq, bytes };
    }
    return { session: id, events: session.seq, bytes };
  } finally {
    await ledger.close();
  }
}

if (import.meta.url === pathToFileURL(process.argv[1] ?? "").href) {
  const [folder, megabytes, shape, id] = process.argv.slice(2);
  console.log(JSON.stringify(await writeLargeSession(folder, Number(megabytes), shape, id)));
}
