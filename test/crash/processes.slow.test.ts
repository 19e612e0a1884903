import { describe, expect, test } from "vitest";
import { checkFinished, checkWorld, finish } from "./checks.ts";
import { crash, effectsOf, testWorld } from "./support.ts";

describe("two processes that race for the same calls", () => {
  test.each([
    { leases: "that hold", leaseMs: 3_600_000 },
    { leases: "that run out at once", leaseMs: 1 },
  ])("dispatch each once, with leases $leases", async ({ leaseMs }) => {
    const world = await testWorld();
    const jobs = Array.from({ length: 40 }, (_, index) => `job_${index}`);
    world.provider.options.script = () => ({ calls: jobs.map((job) => ({ name: "pay", input: { job } })) });
    await crash(world, "response.after");
    const racers = [0, 1].map(() =>
      world.start({ leaseMs, route: ["resumed"], toolsOnly: true, retryOn: "session_busy" }),
    );
    for (const racer of racers) await racer.until("arrived");
    for (const racer of racers) racer.proceed();
    for (const racer of racers) expect(await racer.ended).toBe(0);
    expect(
      world
        .effects()
        .map(({ job }) => job)
        .sort(),
    ).toEqual(jobs.sort());
    const { events, open } = await checkWorld(world);
    expect(events.filter(({ type }) => type === "tool.started")).toHaveLength(jobs.length);
    expect(open).toEqual([]);
  });
});

test.each([
  { busy: "calling the model", at: "response.before" },
  { busy: "running a tool", at: "tool-start.after" },
])("a second process is refused, and sends and writes nothing, while the first is $busy", async ({ at }) => {
  const world = await testWorld();
  world.stepsLeft = 2;
  const first = world.start({ route: [at] });
  await first.until("arrived");
  const { events } = await checkWorld(world);
  const second = world.start();
  expect(await second.ended).toBe(1);
  expect(second.of("failed")).toMatchObject([{ code: "session_busy" }]);
  expect(world.provider.requests).toHaveLength(1);
  expect(world.effects()).toEqual([]);
  expect((await checkWorld(world)).events).toEqual(events);
  first.proceed();
  expect(await first.ended).toBe(0);
  expect((await checkFinished(world)).open).toEqual([]);
});

describe.skipIf(process.platform === "win32")("a process that is stopped, taken over and then continued", () => {
  async function takeOver(at) {
    const world = await testWorld();
    const stalled = world.start({ route: [at], signal: "SIGSTOP", leaseMs: 500 });
    await stalled.until("arrived");
    const taken = await finish(world, { retryOn: "session_busy" });
    const effects = world.effects();
    stalled.signal("SIGCONT");
    const exit = await stalled.ended;
    expect(world.effects()).toEqual(effects);
    return { world, stalled, exit, taken };
  }

  test("has its answer fenced out, and dispatches none of that answer's calls", async () => {
    const { world, stalled, exit, taken } = await takeOver("response.before");
    expect(exit).toBe(1);
    expect(stalled.of("failed")).toMatchObject([{ code: "fenced" }]);
    expect(effectsOf(world, "pay_1")).toEqual([]);
    expect((await checkWorld(world)).events).toEqual(taken.events);
  });

  test("does not dispatch a call that it had decided to start, and gets the other's result", async () => {
    const { world, stalled } = await takeOver("tool-start.before");
    expect(effectsOf(world, "pay_1")).toHaveLength(1);
    expect(stalled.of("result")).toMatchObject([{ outcome: "ok" }]);
    expect(stalled.of("moment").map(({ moment }) => moment)).not.toContain("tool-start.after");
    await checkWorld(world);
  });

  test("still records the result of a tool that it had run, which settles the unknown outcome", async () => {
    const { world, taken } = await takeOver("pay.effect");
    expect(taken.open).toMatchObject([{ state: "unknown", input: { job: "pay_1" } }]);
    expect((await checkWorld(world)).open).toEqual([]);
    expect(effectsOf(world, "pay_1")).toHaveLength(1);
  });
});
