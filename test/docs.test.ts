import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";

const read = (path) => readFileSync(join(import.meta.dirname, "..", path), "utf8");

test("the adapters' page shows the examples as they are, and so as the tests run them", () => {
  const shown = [...read("docs/adapters.md").matchAll(/\[(examples\/[\w.-]+)\]\(\S+\):\n\n```\w+\n(.*?)```/gs)];
  expect(shown).toHaveLength(5);
  for (const [, path, code] of shown)
    expect(read(path).split("\n"), path).toEqual(expect.arrayContaining(code.split("\n")));
});
