import { resultAt, TOOL } from "../workload.mjs";
import { interleave, median, settle, timed } from "./measure.mjs";

const [ROUNDS, BLOCK] = [40, 200];
/** V8 takes some thousands of appends to optimise their path, so the first and the last are reported apart. */
const PART = 2000;

/** Records an answer with `count` calls, and gives the events of their results, from the workload's result `from` on. */
export async function resultEvents(session, from, count) {
  const indexes = Array.from({ length: count }, (_, index) => index);
  const content = indexes.map((index) => ({ type: "call", id: `call_${from + index}`, name: TOOL, arguments: "{}" }));
  const { events } = await session.append([{ type: "model.responded", payload: { content } }]);
  return indexes.map((index) => resultEvent(events[0].id, index, from + index));
}

const resultEvent = (eventId, index, result) => ({
  type: "tool.finished",
  payload: { call: { eventId, index }, name: TOOL, outcome: "ok", content: resultAt(result) },
});

async function each(items, store) {
  const samples = [];
  for (const item of items) samples.push(await timed(() => store(item)));
  return samples;
}

/** One append at a time against `insert`, which is given the same payloads already serialised. */
export async function compareAppends(report, ledger, engine, against, insert) {
  const session = await ledger.session("appends");
  const [ours, bare] = await interleave(ROUNDS, [
    async (round) => {
      const samples = await each(await resultEvents(session, round * BLOCK, BLOCK), (event) => session.append([event]));
      await settle();
      return samples;
    },
    async (round) => {
      const events = Array.from({ length: BLOCK }, (_, at) => resultEvent("0".repeat(26), at, round * BLOCK + at));
      const samples = await each(
        events.map(({ payload }) => JSON.stringify(payload)),
        insert,
      );
      await settle();
      return samples;
    },
  ]);
  report.samples[`append, ${engine}`] = { ours, bare };
  const row = (...range) => {
    const [one, other] = [ours, bare].map((samples) => median(samples.slice(...range)));
    return { ours: one, other, against, unit: "ms" };
  };
  report.target(`One durable append, ${engine}`, { ...row(-2 * PART), goal: ["≤", 2.5] });
  report.target("The same, among a process's first 2,000", row(0, PART));
}
