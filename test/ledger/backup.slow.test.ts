import { randomBytes } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { cli, cliJson } from "../support/cli.ts";
import { all, open, say, scratch, storeWith } from "./support.ts";
import { startWriter } from "./writers.ts";

it("copies a ledger as of one moment while this process and another append", async () => {
  const store = scratch();
  const ledger = await open(store);
  const session = await ledger.session("s");
  await session.append([say([{ type: "media", mediaType: "image/png", data: randomBytes(8e6) }])]);
  const writer = await startWriter(store, "w");
  await writer.do(["append", 3]);
  const appending = writer.do(["append", 500]);
  let isCopying = true;
  const folder = join(scratch(), "new");
  const copying = ledger.backup(folder).finally(() => {
    isCopying = false;
  });
  while (isCopying) await session.append([say("meanwhile")]);
  const [backup] = await Promise.all([copying, appending]);
  expect(session.seq).toBeGreaterThan(4);
  expect(readdirSync(folder)).toEqual(["ledger.db"]);
  expect(backup).toEqual({ path: join(folder, "ledger.db"), bytes: statSync(backup.path).size });
  if (process.platform !== "win32") expect(statSync(backup.path).mode & 0o777).toBe(0o600);
  const { findings, sessions } = await (await open(folder)).verify();
  expect([findings, sessions[0].events >= 2, sessions[1].events >= 4]).toEqual([[], true, true]);
});

it("backs up from the command line, and never over a store or to a URL", async () => {
  const [store, folder] = [await storeWith([say("a")]), scratch()];
  expect(cliJson(store, "backup", folder)).toMatchObject({ path: join(folder, "ledger.db") });
  expect(await all((await open(folder)).sessions())).toMatchObject([{ id: "s", events: 2 }]);
  for (const target of [folder, store, "postgres://127.0.0.1/db"])
    expect(cli(store, ["backup", target]).status).toBe(2);
  expect(cli(store, ["backup", join(store, "ledger.db", "below")])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("[store_failed]"),
  });
});
