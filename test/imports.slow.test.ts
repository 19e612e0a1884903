// `npm run lint` holds the sources to these rules. This shows that the rules can fail.
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";

const root = join(import.meta.dirname, "..");
const DOWNWARD = "ledger-imports-downward";
const BY_NAME = "other-folders-by-package-name";

/** Files, each with the rules that it breaks. */
const FILES = {
  "packages/events/src/index.ts": [""],
  "packages/formats/src/index.ts": [""],
  "packages/runtime/src/index.ts": [""],
  "packages/ledger/test/support.ts": [""],
  "packages/ledger/src/sound.ts": ['import "@runledger/events"; import "./built.ts"; import "node:fs";'],
  "packages/ledger/src/type.ts": ['import type { Session } from "@runledger/runtime";', DOWNWARD],
  "packages/ledger/src/beside.ts": ['export * from "@runledger/formats";', DOWNWARD],
  "packages/ledger/src/lazy.ts": ['const lazy = () => import("@runledger/runtime");', DOWNWARD],
  "packages/ledger/src/lazy-type.ts": ['type Lazy = import("@runledger/runtime").Fit;', DOWNWARD],
  "packages/ledger/src/by-path.ts": ['import { sha256 } from "../../events/src/index.ts";', BY_NAME],
  "packages/ledger/src/of-test.ts": ['import { fixture } from "../test/support.ts";', BY_NAME],
  "packages/ledger/src/built.ts": ['import { openLedger } from "runledger";', "not-the-built-package"],
  "packages/ledger/src/cycle-a.ts": ['import type { B } from "./cycle-b.ts";', "no-cycle"],
  "packages/ledger/src/cycle-b.ts": ['const a = () => import("./cycle-a.ts");'],
  "packages/new/src/index.ts": ['import "@runledger/events";', "folder-has-a-layer"],
  "apps/inspector/src/code.ts": ['import { sha256 } from "@runledger/events";', "inspector-takes-only-types"],
};

test("an import that runs upward, sideways, by a path or in a cycle is refused", () => {
  const cwd = mkdtempSync(join(tmpdir(), "runledger-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const name of [".dependency-cruiser.mjs", "tsconfig.base.json"]) cpSync(join(root, name), join(cwd, name));
  for (const [path, [text]] of Object.entries(FILES)) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text);
  }
  const command = join(root, "node_modules/.bin/depcruise");
  const { stdout } = spawnSync(command, ["packages", "apps", "--output-type", "json"], { cwd, encoding: "utf8" });
  const found = JSON.parse(stdout).summary.violations.map(({ from, rule }) => `${from}: ${rule.name}`);
  const expected = Object.entries(FILES).flatMap(([path, [, ...rules]]) => rules.map((rule) => `${path}: ${rule}`));
  expect(found.sort()).toEqual(expected.sort());
});
