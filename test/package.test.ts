import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import manifest from "../package.json" with { type: "json" };

const peers = Object.keys(manifest.peerDependencies);
const HOOK = `export function resolve(name, context, next) {
  if (${JSON.stringify(peers)}.some((peer) => name === peer || name.startsWith(peer + "/"))) throw new Error("loaded " + name);
  return next(name, context);
}`;

/** Imports an entry point in a process in which no optional peer can be loaded. */
function importWithoutPeers(name) {
  const program = `(await import("node:module")).register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(HOOK)}`)});
    console.log(Object.keys(await import(${JSON.stringify(name)})).join());`;
  const options = { cwd: join(import.meta.dirname, ".."), encoding: "utf8", stdio: "pipe" };
  return execFileSync(process.execPath, ["--input-type=module", "-e", program], options);
}

test("runledger and its fetch adapter load no framework and no vendor's SDK", () => {
  expect(importWithoutPeers("runledger")).toContain("openLedger");
  expect(importWithoutPeers("runledger/fetch")).toContain("ledgerFetch");
  expect(() => importWithoutPeers("runledger/langchain")).toThrow("loaded");
});

test("the official clients take the bodies that callModel gives, and their response types come back", () => {
  const root = join(import.meta.dirname, "..");
  const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node"];
  const command = [join(root, "node_modules/typescript/bin/tsc"), ...flags, "test/types/clients.ts"];
  expect(spawnSync(process.execPath, command, { cwd: root, encoding: "utf8" })).toMatchObject({
    stdout: "",
    status: 0,
  });
});
