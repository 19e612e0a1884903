// Two ledgers on one store run random operations against each other, and a model says what must then be true.
import { openLedger } from "@runledger/runtime";
import { expect, onTestFinished, test } from "vitest";
import { all, scratch } from "../ledger/support.ts";
import { eventsOf, shown } from "../support/harness.ts";
import { describePostgres, freshDatabase } from "../support/postgres.ts";
import { Model, OPERATIONS, TEXTS } from "./model.ts";

/** RUNLEDGER_TEST_SEEDS=200 looks further. */
const SEEDS = Array.from({ length: Number(process.env.RUNLEDGER_TEST_SEEDS ?? 2) }, (_, at) => at + 1);
const ROUNDS = 40;

/** What an operation may meet when the other ledger gets in first, or when its target no longer suits it. */
const REFUSALS = [
  "call_not_open",
  "conflict",
  "erased",
  "fenced",
  "invalid_input",
  "nothing_to_compact",
  "ref_not_found",
  "session_busy",
  "session_exists",
  "session_not_found",
];

async function interleave(location, seed) {
  const notices = [];
  const open = () => openLedger(location, { projectors: [TEXTS], onNotice: (notice) => notices.push(notice) });
  const ledgers = [await open(), await open()];
  onTestFinished(() => Promise.all(ledgers.map((each) => each.close())).then(() => {}));
  const model = new Model(seed);
  const weighted = Object.entries(OPERATIONS).flatMap(([name, { weight }]) => Array(weight).fill(name));
  const trace = [];
  let done = 0;

  for (let round = 0; round < ROUNDS; round++) {
    // Most faults need both ledgers in one session.
    const shared = model.pick(model.names);
    const steps = ledgers.map((ledger) => {
      const [name, id] = [model.pick(weighted), model.below(4) > 0 ? shared : model.pick(model.names)];
      return { ledger, name, id, ticks: model.below(150), choice: model.below(1000) };
    });
    trace.push(steps.map(({ name, id }) => `${name} ${id}`).join(" beside "));
    const where = `seed ${seed}, after ${trace.slice(-6).join("; ")}`;
    const outcomes = await Promise.allSettled(
      steps.map(async ({ ledger, name, id, ticks, choice }) => {
        for (let tick = 0; tick < ticks; tick++) await null;
        await OPERATIONS[name].run({ ledger, id, model, choice });
        done++;
      }),
    );
    for (const outcome of outcomes)
      if (outcome.status === "rejected" && !REFUSALS.includes(outcome.reason?.code))
        throw new Error(`${where}: ${outcome.reason?.message}`, { cause: outcome.reason });
    if (model.below(20) === 0) {
      await ledgers[0].close();
      ledgers[0] = await open();
    }
    await model.check(ledgers[round % 2], where).catch((error) => {
      throw new Error(`${where}: ${error.message}`, { cause: error });
    });
  }

  expect(done).toBeGreaterThan(ROUNDS);
  expect(notices.filter(({ code }) => code.endsWith("-failed"))).toEqual([]);
  for (const ledger of ledgers) expect((await ledger.verify(undefined, { requests: true })).findings).toEqual([]);
  for (const { id } of await all(ledgers[0].sessions())) {
    const sessions = await Promise.all(ledgers.map((ledger) => ledger.session(id)));
    const live = await Promise.all(sessions.map((session) => shown(session)));
    await ledgers[0].rebuild(id);
    const rebuilt = await shown(sessions[0]);
    expect(live, id).toEqual([rebuilt, rebuilt]);
    expect(await eventsOf(sessions[0])).toEqual(await eventsOf(sessions[1]));
  }
}

test.each(SEEDS)("two ledgers on SQLite lose nothing, bring nothing back and see no damage, with seed %i", (seed) =>
  interleave(scratch(), seed),
);

describePostgres("two ledgers on PostgreSQL", () => {
  test.each(SEEDS)("lose nothing, bring nothing back and see no damage, with seed %i", async (seed) =>
    interleave(await freshDatabase(), seed + 1000),
  );
});
