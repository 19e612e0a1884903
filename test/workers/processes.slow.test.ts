import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { scratch } from "../ledger/support.ts";
import { cli, cliJson, cliText } from "../support/cli.ts";
import { readAll, refOf, say, shown, work } from "../support/harness.ts";
import { describePostgres, startCluster } from "../support/postgres.ts";
import probe from "./probe.mjs";
import { BUILT_IN, eventually, onEachEngine, runtimeAt, spawnWorker } from "./support.ts";

const LOAD = ["--load", join(import.meta.dirname, "probe.mjs")];
const PROBE = [...LOAD, "--projector", "probe", "--lease-ms", "600"];

onEachEngine("worker processes", (fresh) => {
  async function setUp() {
    const location = await fresh();
    const runtime = await runtimeAt(location, { projectors: [probe] });
    return { ...runtime, location, session: await runtime.ledger.session("s") };
  }

  it("project what another process appends, each its own projectors, as a rebuild would, and stop cleanly", async () => {
    const { location, ledger, session, cursors, projected } = await setUp();
    const [early] = await work(session, 3, 200, "early");
    const first = spawnWorker(location, ["--projector", "archive"]);
    await projected(session, "archive 1");
    expect(Object.keys(await cursors(session))).toEqual(["archive 1"]);

    const second = spawnWorker(location, LOAD);
    await second.logged("started");
    await say(session, "more");
    await work(session, 5, 200);
    await projected(session, ...BUILT_IN, "probe 1");
    await eventually(async () =>
      expect(await ledger.backlog()).toMatchObject(
        Array(BUILT_IN.length + 1).fill({ running: true, backfilling: false, pending: 0, lagMs: 0 }),
      ),
    );
    expect(await Promise.all([first.kill("SIGINT"), second.kill("SIGTERM")])).toEqual([0, 0]);
    expect(second.entries.filter(({ level }) => level !== "info")).toEqual([]);
    expect(second.events().at(-1)).toBe("stopped");

    const seen = async () => [
      await shown(session),
      await readAll(session, refOf(early)),
      await session.projection(probe).rows(),
    ];
    const before = await seen();
    await ledger.rebuild();
    expect(await seen()).toEqual(before);
    expect(before.slice(1)).toEqual([early.text, [{ key: "m0", value: "more" }]]);
  });

  it("take over the session of one that is killed in the middle of it", async () => {
    const { location, session, projected } = await setUp();
    await say(session, "SIGKILL");
    expect(await spawnWorker(location, PROBE, { FAULT: "SIGKILL" }).exited).toBe("SIGKILL");
    const heir = spawnWorker(location, PROBE);
    await projected(session, "probe 1");
    await heir.logged("taken-over", { session: "s", projector: "probe" });
  });

  it("go on past one that is paused, and refuse its commit when it wakes", async () => {
    const { location, ledger, session, projected } = await setUp();
    await say(session, "SIGSTOP");
    const paused = spawnWorker(location, PROBE, { FAULT: "SIGSTOP" });
    await eventually(async () => expect(await ledger.backlog()).toMatchObject([{ running: false, pending: 1 }]));
    const heir = spawnWorker(location, PROBE);
    await say(session, "meanwhile");
    await projected(session, "probe 1");
    expect(await heir.kill("SIGTERM")).toBe(0);

    paused.kill("SIGCONT");
    await paused.logged("fenced", { session: "s" });
    await say(session, "after");
    await projected(session, "probe 1");
    expect((await session.projection(probe).rows()).map(({ value }) => value)).toEqual([
      "SIGSTOP",
      "meanwhile",
      "after",
    ]);
  });

  it("park a poisoned session for one projector, show it, and clear it once the projector is mended", async () => {
    const { location, ledger, session, projected } = await setUp();
    await say(session, "poison, and a secret");
    const sick = spawnWorker(location, LOAD, { FAULT: "poison" });
    await sick.logged("parked", { session: "s", projector: "probe", message: expect.stringContaining("seq 2") });
    const healthy = await ledger.session("healthy");
    await say(healthy, "fine");
    await projected(healthy, "probe 1");
    await projected(session, ...BUILT_IN);
    expect(await sick.kill("SIGTERM")).toBe(0);
    expect(JSON.stringify(sick.entries)).not.toContain("secret");

    const parked = [{ session: "s", error: expect.stringContaining("cannot digest") }];
    expect(cliJson(location, "worker", "--status").filter((each) => each.parkedCount > 0)).toMatchObject([
      { projector: "probe", parked },
    ]);
    expect(cliText(location, "worker", "--status")).toMatch(
      /Parked for probe 1:\n {2}s: \d+ failures?, next try at .*cannot digest/,
    );
    spawnWorker(location, PROBE);
    await projected(session, "probe 1");
    await eventually(async () => expect((await ledger.backlog()).flatMap((each) => each.parked)).toEqual([]));
  });
});

describePostgres(
  "a worker process whose database goes away",
  () => {
    it("waits for it, parks nothing, and mends what the crash took back", async () => {
      const cluster = await startCluster({ settings: { fsync: "off", wal_writer_delay: "10s" } });
      onTestFinished(cluster.destroy);
      const { ledger, projected } = await runtimeAt(cluster.url);
      const worker = spawnWorker(`${cluster.url}?runledger_retry_ms=50`, ["--lease-ms", "1000"]);
      const session = await ledger.session("s");
      await work(session, 3, 200);
      await projected(session, ...BUILT_IN);
      await cluster.stop("immediate");
      await worker.logged("store-failed");
      await cluster.start();
      await projected(session, ...BUILT_IN);
      await say(session, "back");
      await projected(session, ...BUILT_IN);
      await worker.logged("store-recovered");
      expect(worker.events()).not.toContain("parked");
      expect(JSON.stringify(worker.entries)).not.toContain(new URL(cluster.url).password);
      expect(await worker.kill("SIGTERM")).toBe(0);
    });
  },
  "cluster",
);

it.each([
  [["--projector", "nope"], "Choose from transcript, archive, checkpoints"],
  [["--load", "missing.mjs"], 'Cannot load "missing.mjs"'],
  [["--lease-ms", "5"], "from 100"],
  [["--summarise-ahead"], "--summariser"],
  [["--status"], "There is no store"],
])("`worker %s` says what is wrong, exits 2 and makes no store", (args, message) => {
  const store = scratch();
  expect(cli(store, ["worker", ...args])).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  expect(readdirSync(store)).toEqual([]);
});
