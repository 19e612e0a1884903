import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";

const root = join(import.meta.dirname, "..");

/** What each folder may import, besides whatever those may. */
const BELOW = {
  cli: ["server"],
  inspector: ["runtime"],
  server: ["adapters"],
  adapters: ["runtime"],
  runtime: ["context", "store-sqlite", "store-postgres", "store-eventstore"],
  "store-sqlite": ["projections"],
  "store-postgres": ["projections"],
  "store-eventstore": ["projections"],
  context: ["projections", "formats"],
  projections: ["ledger"],
  formats: ["events"],
  ledger: ["events"],
  events: [],
};
const allBelow = (name) => BELOW[name].flatMap((lower) => [lower, ...allBelow(lower)]);

/** The imports of a source file that leave its folder other than downward and by a package's name. */
function strays(path, text) {
  const [group, name] = path.split(sep);
  const imports = ts.preProcessFile(text).importedFiles.map(({ fileName }) => fileName);
  return imports.filter((specifier) => {
    if (specifier.startsWith("@runledger/")) return !allBelow(name).includes(specifier.split("/")[1]);
    if (!specifier.startsWith(".")) return specifier.split("/")[0] === "runledger";
    const target = join(dirname(path), specifier);
    return target !== "package.json" && !target.startsWith(join(group, name, "src", sep));
  });
}

const folders = ["apps", "packages"].flatMap((group) =>
  readdirSync(join(root, group), { withFileTypes: true })
    .filter((entry) => existsSync(join(root, group, entry.name, "src")))
    .map(({ name }) => ({ name, source: join(root, group, name, "src") })),
);

test("every folder has its place among the layers", () => {
  expect(folders.map(({ name }) => name).sort()).toEqual(Object.keys(BELOW).sort());
});

test("imports run downward", () => {
  const files = folders.flatMap(({ source }) =>
    readdirSync(source, { recursive: true })
      .filter((file) => /\.tsx?$/.test(file))
      .map((file) => join(source, file)),
  );
  expect(files.length).toBeGreaterThan(300);
  const found = files.flatMap((file) => {
    const path = relative(root, file);
    return strays(path, readFileSync(file, "utf8")).map((specifier) => `${path} imports ${specifier}`);
  });
  expect(found).toEqual([]);
});

test.each([
  ['import type { Session } from "@runledger/runtime";', 1],
  ['export * from "@runledger/formats";', 1],
  ['const lazy = () => import("@runledger/runtime/import");', 1],
  ['type Lazy = import("@runledger/context").Fit;', 1],
  ['import { sha256 } from "../../events/src/bytes.ts";', 1],
  ['import { fixture } from "../test/support.ts";', 1],
  ['import { openLedger } from "runledger";', 1],
  ['import { sha256 } from "@runledger/events"; import "./seal.ts"; import "node:fs";', 0],
])("in the ledger package, %s has %i out of place", (text, count) => {
  expect(strays(join("packages", "ledger", "src", "new.ts"), text)).toHaveLength(count);
});
