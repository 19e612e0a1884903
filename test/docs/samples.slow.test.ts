import { join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { BLOCKS, PAGES, ROOT, read } from "./pages.ts";

const OPTIONS = {
  strict: true,
  noImplicitAny: false,
  checkJs: true,
  allowJs: true,
  skipLibCheck: true,
  noEmit: true,
  module: ts.ModuleKind.NodeNext,
  target: ts.ScriptTarget.ES2023,
  lib: ["lib.es2024.d.ts"],
  types: ["node"],
};

/** What the compiler says of each sample, as a module of its own against the built package. */
function faultsOf(samples) {
  const files = new Map(samples.map((sample, index) => [join(ROOT, `sample-${index}.m${sample.language}`), sample]));
  const host = ts.createCompilerHost(OPTIONS);
  host.readFile = (path) => files.get(path)?.code ?? ts.sys.readFile(path);
  const program = ts.createProgram([join(import.meta.dirname, "given.d.ts"), ...files.keys()], OPTIONS, host);
  return [...files].flatMap(([path, { page, line }]) => {
    const file = program.getSourceFile(path);
    return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)].map(
      ({ start, messageText }) =>
        `${page}:${line + 1 + file.getLineAndCharacterOfPosition(start).line} ${ts.flattenDiagnosticMessageText(messageText, " ")}`,
    );
  });
}

test("every JavaScript and TypeScript sample compiles against the published types, and a wrong one would not", () => {
  const samples = BLOCKS.filter(({ language }) => ["js", "ts"].includes(language));
  expect(samples.length).toBeGreaterThan(15);
  const wrong = { page: "wrong", line: 0, language: "js", code: 'await session.context("no-such-dialect");' };
  expect(faultsOf([...samples, wrong])).toEqual([expect.stringMatching(/^wrong:1 .*no-such-dialect/)]);
});

test("every block names a language that is checked here, or is no code", () => {
  const known = ["js", "ts", "sh", "json", "jsonl", "pem", "sql", "text", ""];
  expect(BLOCKS.filter(({ language }) => !known.includes(language))).toEqual([]);
  for (const { code } of BLOCKS.filter(({ language }) => language === "json")) JSON.parse(code);
});

test("every command that the manual shows has the flags that it is shown with", () => {
  const [main, ...pages] = read("test/surface/snapshots/help.txt").split("\n----\n\n");
  const globals = main.slice(0, main.indexOf("\nCommands:"));
  const helpOf = (command) => globals + pages.find((page) => page.startsWith(`Usage: runledger ${command} `));
  const shells = BLOCKS.filter(({ language }) => language === "sh").map(({ code }) => code.replaceAll("\\\n", " "));
  const inline = PAGES.flatMap((page) => [...read(page).matchAll(/`([^`\n]+)`/g)].map(([, code]) => code));
  const shown = [...shells, ...inline].flatMap((code) => [
    ...code.matchAll(/(?<!needs no )(?:\brunledger|dist\/cli\.js) ([a-z]+)([^|#\n]*)/g),
  ]);
  expect(shown.length).toBeGreaterThan(30);
  const unknown = shown.flatMap(([, command, rest]) =>
    [`Usage: runledger ${command} `, ...(rest.match(/(?<= )--[a-z-]+/g) ?? []).map((flag) => ` ${flag} `)]
      .filter((words) => !helpOf(command).includes(words))
      .map((words) => `${command}: ${words}`),
  );
  expect(unknown).toEqual([]);
});
