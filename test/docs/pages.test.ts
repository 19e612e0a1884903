import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { PAGES, ROOT, read } from "./pages.ts";

test("the adapters' pages show the examples as they are, and so as the tests run them", () => {
  const shown = PAGES.flatMap((page) => [
    ...read(page).matchAll(/\[(examples\/[\w./-]+)\]\(\S+\):\n\n```\w+\n(.*?)```/gs),
  ]);
  expect(shown).toHaveLength(6);
  for (const [, path, code] of shown)
    expect(read(path).split("\n"), path).toEqual(expect.arrayContaining(code.split("\n")));
});

const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every link between the pages leads to a file and a heading", () => {
  const links = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)/g)].map(([, path, anchor]) => ({
      page,
      target: path ? join(dirname(page), path) : page,
      anchor,
    })),
  );
  expect(links.length).toBeGreaterThan(50);
  const leads = ({ target, anchor }) =>
    existsSync(join(ROOT, target)) && (!anchor || anchorsOf(target).includes(anchor));
  expect(links.filter((link) => !leads(link))).toEqual([]);
});
