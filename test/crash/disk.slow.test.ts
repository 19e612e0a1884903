import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { checkAcknowledged, checkFinished, checkWorld, finish, readStore } from "./checks.ts";
import { crash, effectsOf, statesOf, testWorld } from "./support.ts";

const DISK_BYTES = 16 * 1024 * 1024;

/** A world whose store is on a small disk of its own. The test is skipped where none can be mounted. */
async function onSmallDisk(skip) {
  const dir = mkdtempSync(join(tmpdir(), "runledger-disk-"));
  const mounted =
    process.getuid?.() === 0 &&
    spawnSync("mount", ["-t", "tmpfs", "-o", `size=${DISK_BYTES}`, "tmpfs", dir]).status === 0;
  onTestFinished(() => {
    if (mounted) spawnSync("umount", [dir]);
    rmSync(dir, { recursive: true });
  });
  skip(!mounted, "mounting a tmpfs takes root on Linux");
  const filler = join(dir, "filler");
  return {
    world: await testWorld({ store: join(dir, "store") }),
    fill: () => expect(() => writeFileSync(filler, Buffer.alloc(DISK_BYTES))).toThrow("ENOSPC"),
    free: () => rmSync(filler),
  };
}

describe("a disk that fills up", () => {
  test.for([
    { at: "request.after", lost: "the answer", left: [], effects: 0, unknown: [] },
    { at: "tool-start.before", lost: "a tool's start", left: ["pay_1 not-started"], effects: 0, unknown: [] },
    { at: "pay.effect", lost: "a tool's result", left: ["pay_1 unknown"], effects: 1, unknown: ["pay_1 unknown"] },
  ])("refuses $lost, and the same process goes on once there is room", async (expected, { skip }) => {
    const { world, fill, free } = await onSmallDisk(skip);
    world.stepsLeft = 3;
    const agent = world.start({ route: [expected.at], retryOn: "store_failed" });
    await agent.until("arrived");
    fill();
    agent.proceed();
    expect(await agent.until("failed")).toMatchObject({
      code: "store_failed",
      message: expect.stringMatching(/ledger\.db: database or disk is full/),
    });
    expect(world.effects()).toHaveLength(expected.effects);
    expect(statesOf((await checkWorld(world)).open)).toEqual(expected.left);
    free();
    agent.proceed();
    expect(await agent.ended).toBe(0);
    expect(statesOf((await checkFinished(world)).open)).toEqual(expected.unknown);
  });
});

describe.skipIf(process.platform === "win32")("a limit on file size", () => {
  const refused = [{ code: "store_failed", message: expect.stringContaining("ledger.db") }];

  test("keeps a tool from running when its start cannot be written", async () => {
    const world = await testWorld();
    await crash(world, "tool-start.before");
    // The log that the crash left is already longer than this.
    const agent = world.start({ limitBlocks: 64 });
    expect(await agent.ended).toBe(1);
    expect(agent.of("moment").map(({ moment }) => moment)).toContain("tool-start.before");
    expect(agent.of("failed")).toMatchObject(refused);
    expect(world.effects()).toEqual([]);
    expect(statesOf((await checkWorld(world)).open)).toEqual(["pay_1 not-started"]);
    await finish(world);
    expect(effectsOf(world, "pay_1")).toHaveLength(1);
  });

  test("stops an agent in mid-write, after its projections have failed, and loses nothing", async () => {
    const world = await testWorld();
    const agent = world.start({ limitBlocks: 801 });
    expect(await agent.ended).toBe(1);
    expect(agent.of("failed")).toMatchObject(refused);
    // A prune or the background worker reports it, whichever writes first.
    const warning = { level: "warning", message: expect.stringContaining("projections.db") };
    expect(agent.of("notice")).toContainEqual(expect.objectContaining(warning));
    expect(world.effects().length).toBeGreaterThan(0);
    await checkWorld(world);
    await finish(world);
  });
});

/** Where the frames of the last commit in a write-ahead log begin, and where it ends. */
function lastCommit(wal) {
  const frameBytes = 24 + wal.readUInt32BE(8);
  const commits = [[]];
  for (let at = 32; at < wal.length; at += frameBytes) {
    commits.at(-1).push(at);
    if (wal.readUInt32BE(at + 4) !== 0) commits.push([]);
  }
  return { frames: commits.at(-2), end: commits.at(-2).at(-1) + frameBytes };
}

test("a commit that is torn at any point is dropped whole, and the ledger takes appends again", async () => {
  const world = await testWorld();
  await crash(world, "tool-finish.after", "response.before", "append.after");
  const { events: whole } = await checkWorld(world);
  expect(whole.at(-1).type).toBe("model.responded");
  const { frames, end } = lastCommit(readFileSync(join(world.store, "ledger.db-wal")));
  const cuts = new Set([end - 1, ...frames.flatMap((at) => [0, 1, 4, 8, 16, 23, 24, 25].map((into) => at + into))]);
  // How many pages the commit touched depends on how full the last one was.
  for (let at = frames[0]; at < end; at += frames.length > 1 ? 397 : 131) cuts.add(at);
  expect(cuts.size).toBeGreaterThan(30);

  for (const cut of cuts) {
    const copy = world.copyStore();
    truncateSync(join(copy, "ledger.db-wal"), cut);
    const payload = { content: `After a cut at ${cut} ✂️` };
    const { events } = await readStore(copy, (session) => session.append([{ type: "user.message", payload }]));
    expect(events, `cut at ${cut}`).toEqual(whole.slice(0, -1));
    checkAcknowledged(world, events);
    expect((await readStore(copy)).events, `cut at ${cut}`).toMatchObject([...events, { payload }]);
    rmSync(copy, { recursive: true });
  }
});
