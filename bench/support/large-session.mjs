// Writes one large session.
// With `checkpoints` it is compacted as a live agent's would be. With `none` it is all tail, as an import is.
import { openLedger } from "runledger";
import { resultAt, sourceText } from "../workload.mjs";

export const SHAPES = ["checkpoints", "none"];

const CALLS_PER_STEP = 3;
const STEPS_PER_TURN = 20;
/** About what fills a window of 200,000 tokens. */
const CHECKPOINT_BYTES = 600_000;
const HUGE_EVERY = 10_000;

/** The workload's results, and one of 2 to 6 MB in every 10,000. */
function results() {
  let count = 0;
  return () =>
    ++count % HUGE_EVERY === HUGE_EVERY / 2 ? sourceText(count, 2e6 + ((count * 7919) % 4e6)) : resultAt(count);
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
export async function writeLargeSession(folder, megabytes, shape) {
  const ledger = await openLedger(folder, { background: false });
  try {
    const session = await ledger.session("large");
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
  } finally {
    await ledger.close();
  }
}
