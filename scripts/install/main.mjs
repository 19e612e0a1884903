// npm run check:install -- [--tarball]
// Installs the package into empty projects outside the checkout, and uses it there as a newcomer would.
//
// With no flag, it takes the last commit: the tarball of a fresh clone, then the git URL, each by a plain `npm install`.
// --tarball is for CI. It packs the working tree, and borrows the checkout's compiled SQLite (see project.mjs).
import { ok } from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { checks } from "./checks.mjs";
import { borrowSqlite, createProject, root, run, tool } from "./project.mjs";

const { values: flags } = parseArgs({ options: { tarball: { type: "boolean" } } });
const scratch = mkdtempSync(join(tmpdir(), "runledger-install-"));

async function step(name, work) {
  const start = performance.now();
  const result = await work();
  console.log(`  ok  ${name} (${((performance.now() - start) / 1000).toFixed(1)} s)`);
  return result;
}

function pack(folder) {
  mkdirSync(join(folder, "dist"), { recursive: true });
  writeFileSync(join(folder, "dist/stale.js"), "");
  const [{ filename, files }] = Object.values(
    JSON.parse(run(folder, "npm", "pack", "--json", "--pack-destination", scratch)),
  );
  ok(!files.some(({ path }) => path === "dist/stale.js"), "The tarball holds a file of an earlier build.");
  return join(scratch, filename);
}

async function tryOut(name, source) {
  const project = createProject(join(scratch, name));
  await step(`npm install ${source}`, () => {
    run(project, "npm", "install", source, ...(flags.tarball ? ["--ignore-scripts"] : []));
    if (flags.tarball) borrowSqlite(project);
  });
  for (const [title, check] of Object.entries(checks)) await step(title, () => check(project));
}

try {
  console.log(`The tarball, on Node ${process.versions.node}`);
  const folder = flags.tarball ? root : join(scratch, "clone");
  if (!flags.tarball) run(scratch, "git", "clone", root, folder);
  const tarball = await step("npm pack", () => pack(folder));
  await step("publint", () => run(root, tool("publint"), "--strict", tarball));
  await step("are-the-types-wrong", () => run(root, tool("attw"), "--no-definitely-typed", tarball));
  await tryOut("from tarball", tarball);
  if (!flags.tarball) {
    console.log("The git URL");
    await tryOut("from git", `git+${pathToFileURL(root)}`);
  }
} catch (error) {
  console.error(`Failed. The projects are kept in ${scratch}.`);
  throw error;
}
rmSync(scratch, { recursive: true });
