// The same appends to 64 sessions, all at once and one at a time.
import { join } from "node:path";
import { openLedger } from "runledger";
import { resultEvents } from "../support/appends.mjs";
import { interleave, median, settle, timed, times } from "../support/measure.mjs";

const [SESSIONS, EACH, ROUNDS] = [64, 10, 7];

export default async function concurrent({ report, scratch }) {
  const ledgers = await times(2, (arm) => openLedger(join(scratch, `concurrent-${arm}`)));
  const arm = async (ledger, write) => {
    const sessions = await times(SESSIONS, (at) => ledger.session(`session ${at}`));
    return async (round) => {
      const events = await times(SESSIONS, (at) => resultEvents(sessions[at], (round * SESSIONS + at) * EACH, EACH));
      await settle();
      const ms = await timed(() => write((at, turn) => sessions[at].append([events[at][turn]])));
      return { ms, withProjections: ms + (await settle()) };
    };
  };
  const [together, apart] = await interleave(ROUNDS, [
    await arm(ledgers[0], (append) =>
      times(SESSIONS, async (at) => {
        for (let turn = 0; turn < EACH; turn++) await append(at, turn);
      }),
    ),
    await arm(ledgers[1], async (append) => {
      for (let turn = 0; turn < EACH; turn++) for (let at = 0; at < SESSIONS; at++) await append(at, turn);
    }),
  ]);
  await Promise.all(ledgers.map((ledger) => ledger.close()));
  report.samples.concurrent = { together, apart };
  const rates = (key) => {
    const [ours, other] = [together, apart].map(
      (each) => (SESSIONS * EACH * 1000) / median(each.map((one) => one[key])),
    );
    return { ours, other, against: "one at a time", unit: "a second" };
  };
  report.target(`${SESSIONS} sessions appending at once`, { ...rates("ms"), goal: ["≥", 3] });
  report.target("The same, with their projections", rates("withProjections"));
}
