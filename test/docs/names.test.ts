import { expect, test } from "vitest";
import { PAGES, read } from "./pages.ts";

const [api] = read("test/surface/snapshots/api.txt").split("\n// not exported");
const all = (text, pattern) => [...new Set([...text.matchAll(pattern)].map(([, name]) => name))];
const membersOf = (owners) =>
  all(api, new RegExp(`^((?:class|interface) (?:${owners})\\b.*\\{\\n(?: .*\\n)+)`, "gm")).flatMap((body) =>
    all(body, /^ {2}(?:get |readonly )?(\w+)/gm),
  );

/** Those of `names` that no piece of code in the prose of `pages` holds as a word. */
function unnamed(names, pages = PAGES) {
  const prose = pages.map((page) => read(page).replace(/^```.*?^```$/gms, "")).join("\n");
  const words = new Set(all(prose, /`([^`\n]+)`/g).flatMap((code) => code.match(/[\w-]+/g) ?? []));
  return names.filter((name) => !words.has(name));
}

test("the reference names every export, and every member of a ledger and a session", () => {
  const names = [...all(api, /^(?:class|interface|type|function|const) (\w+)/gm), ...membersOf("Ledger|Session")];
  expect(names).toEqual(expect.arrayContaining(["HttpError", "ledgerFetch", "Usage", "claimCall", "uid", "expire"]));
  expect(unnamed([...names, "noSuchExport"], ["docs/api.md"])).toEqual(["noSuchExport"]);
});

test("the manual names every option, flag and environment variable", () => {
  const help = read("test/surface/snapshots/help.txt");
  const names = [...membersOf("\\w+Options"), ...all(help, /(?<= )(--[a-z-]+|RUNLEDGER_\w+)/g)];
  expect(names).toEqual(expect.arrayContaining(["maxReadRounds", "retireAfterMs", "--salvage", "RUNLEDGER_REDACT"]));
  expect(unnamed(names)).toEqual([]);
});

test("the README leads to every page", () => {
  const readme = read("README.md");
  expect(PAGES.filter((page) => page !== "README.md" && !readme.includes(`](${page})`))).toEqual([]);
});
