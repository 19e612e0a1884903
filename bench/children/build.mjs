// Writes runledger's sessions, and reports the peak memory that it took.
import { setImmediate as tick } from "node:timers/promises";
import { openLedger } from "runledger";
import { compact, compactionPoints, drive, open, SETTINGS, tokensIn, turnEvents } from "../subjects/runledger.mjs";
import { serve } from "../support/child.mjs";
import { liveMiB, peakMiB } from "../support/measure.mjs";
import { STRETCH, stepAt, steps } from "../workload.mjs";

/** A longer session is written mostly by `append`, since driving it would take many minutes. */
const DRIVEN_STEPS = 5000;
const DRIVE_EVERY = 20;
const LARGE_RESULT = 30_000;

/** The four events of the step that was taken after `seq`. A summary's request and answer may lie between them. */
async function stepAfter(session, seq) {
  const payloads = {};
  for await (const { type, payload } of session.events({ from: seq + 1 }))
    if (payload.purpose === "agent" || payload.stopReason === "calls" || payload.call) payloads[type] = payload;
  return payloads;
}

/** Appends the events that driving would, in two batches, with `like` as their pattern. */
async function copyStep(session, step, like, tokens) {
  const user = step.user ? turnEvents(step) : [];
  const position = session.seq + user.length;
  const { content, usage } = like["model.responded"];
  const responded = {
    request: position + 1,
    usage: { ...usage, inputTokens: tokens },
    content: [
      { ...content[0], text: step.text },
      { ...content[1], id: step.callId, arguments: JSON.stringify(step.input) },
    ],
  };
  const event = (type, changes) => ({ type, payload: { ...like[type], ...changes } });
  const asked = [...user, event("model.requested", { position, tokens }), event("model.responded", responded)];
  const call = { eventId: (await session.append(asked)).events.at(-1).id, index: 0 };
  await session.append([event("tool.started", { call }), event("tool.finished", { call, content: step.result })]);
}

serve({
  /** All of a session but its measured stretch. The planner itself makes every prune and checkpoint. */
  async history(folder, length) {
    const { session, close } = await open(folder);
    let [like, tokens, last] = [];
    for (const step of steps(-length, -STRETCH)) {
      const driven = step.index >= -DRIVEN_STEPS || step.index % DRIVE_EVERY === 0 || last.result.length > LARGE_RESULT;
      const { seq } = session;
      if (driven) await drive(session, step);
      else await copyStep(session, step, like, tokens);
      if (driven && step.index < -DRIVEN_STEPS) {
        like = await stepAfter(session, seq);
        tokens = like["model.responded"].usage.inputTokens;
      }
      tokens += tokensIn(step);
      last = step;
      await tick();
    }
    await compact(session);
    const points = await compactionPoints(session);
    await close();
    return { points, peakMiB: peakMiB() };
  },

  /** One step and the next context in each of many sessions. At each of `counts`, it gives the peak so far and what is live. */
  async touch(folder, counts) {
    const ledger = await openLedger(folder);
    const peaks = [];
    for (let count = 1; count <= counts.at(-1); count++) {
      const session = await ledger.session(`session ${count}`, SETTINGS);
      await drive(session, { ...stepAt(-count), user: "Review this module." });
      await session.context("anthropic");
      await tick();
      if (counts.includes(count)) peaks.push({ peak: peakMiB(), live: await liveMiB() });
    }
    await ledger.close();
    return peaks;
  },
});
