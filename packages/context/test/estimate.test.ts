import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { describe, expect, test } from "vitest";
import { estimateTokens } from "../src/estimate.ts";
import { paragraphs } from "./paragraphs.ts";

const SAMPLE_CHARS = 12_000;
const installed = (path) => readFileSync(new URL(`../../../node_modules/${path}`, import.meta.url), "utf8");
const messages = (language) =>
  Object.values(JSON.parse(installed(`typescript/lib/${language}/diagnosticMessages.generated.json`)))
    .slice(-600)
    .join("\n");
const bytes = (length, seed = "seed") => createHash("shake256", { outputLength: length }).update(seed).digest();
const lines = (count, line) => [...bytes(count)].map(line).join("\n");
const drawn = (alphabet) => [...bytes(2000)].map((byte) => [...alphabet][byte % [...alphabet].length]).join("");

const hex = bytes(2000).toString("hex");
const records = [...bytes(60)].map((byte, at) => ({
  id: bytes(16, `${at}`)
    .toString("hex")
    .replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-"),
  score: byte / 7,
  tags: ["open", "urgent"],
  note: `She said "try again"\n\tin C:\\work\\${at}`,
}));

function ratio(text) {
  const sample = text.slice(0, SAMPLE_CHARS);
  return estimateTokens(sample) / countTokens(sample);
}

describe("the estimate is at most 10% under o200k and 30% over it", () => {
  test.for(
    Object.entries({
      "English prose": installed("typescript/LICENSE.txt"),
      "English Markdown": installed("openai/README.md"),
      "English chat and fiction": paragraphs.chat.join("\n"),
      TypeScript: installed("openai/src/core/streaming.ts"),
      "type declarations": installed("typescript/lib/lib.es5.d.ts"),
      C: installed("better-sqlite3/deps/sqlite3/sqlite3.c").slice(3_500_000),
      "minified code": installed("msgpackr/dist/index.min.js"),
      "a JSON manifest": installed("ai/package.json"),
      "compact JSON": JSON.stringify(records),
      "indented JSON": JSON.stringify(records, null, 2),
      "code inside JSON": JSON.stringify({ content: installed("openai/src/core/streaming.ts") }),
      "technical simplified Chinese": messages("zh-cn"),
      "technical traditional Chinese": messages("zh-tw"),
      "technical Japanese": messages("ja"),
      "everyday simplified Chinese": paragraphs.simplified.join("\n"),
      "everyday traditional Chinese": paragraphs.traditional.join("\n"),
      "everyday Japanese": paragraphs.japanese.join("\n"),
      "lower-case hex": hex,
      "upper-case hex": hex.toUpperCase(),
      "a hex dump": hex.replace(/../g, "$& ").replace(/.{48}/g, (row, at) => `${`${at}`.padStart(8, "0")}: ${row}\n`),
      "base64 of random bytes": bytes(3000).toString("base64"),
      "base64 of text": Buffer.from(installed("openai/README.md")).toString("base64"),
    }),
  )("on %s", ([, text]) => {
    const measured = ratio(text);
    expect(measured).toBeGreaterThanOrEqual(0.9);
    expect(measured).toBeLessThanOrEqual(1.3);
  });
});

describe("the estimate is at most 20% under o200k and about twice over it", () => {
  const repeated = [..." \n\t=-.0axzA}─的😀", "\r\n", "word ", "hello", "error\n", "lorem ipsum "];
  test.for(
    Object.entries({
      digits: drawn("0123456789"),
      logs: lines(99, (byte, at) => `2025-03-01T10:${at}:07.${byte}Z WARN [pool-${at}] retrying in ${byte}ms`),
      "a file listing": lines(99, (byte, at) => `-rw-r--r-- 1 root root ${byte * 91} Mar  1 10:07 libxkb${at}.so`),
      "a diff": installed("openai/src/core/streaming.ts").replace(/^/gm, (_, at) => "+- "[at % 3]),
      Korean: messages("ko"),
      Russian: messages("ru"),
      German: messages("de"),
      ...Object.fromEntries(Object.entries(paragraphs.others).map(([name, text]) => [`everyday ${name}`, text])),
      emoji: drawn("😀🎉🚀👍🏽✅🔥🧪🦀"),
      "box drawing": lines(99, (byte) => `${"│   ".repeat(byte % 3)}├── index.ts\n└──────┴────┘`),
      "ANSI escapes": lines(99, (byte) => `\x1b[32m✓\x1b[39m passes \x1b[2m${byte}ms\x1b[22m`),
      "random letters": drawn("abcdefghijklmnopqrstuvwxyz"),
      "mixed whitespace": drawn(" \t\n"),
      ...Object.fromEntries(repeated.map((unit) => [`a run of ${JSON.stringify(unit)}`, unit.repeat(1000)])),
    }),
  )("on %s", ([, text]) => {
    const measured = ratio(text);
    expect(measured).toBeGreaterThanOrEqual(0.8);
    expect(measured).toBeLessThanOrEqual(2.1);
  });
});

test("only empty text is free", () => {
  expect(estimateTokens("")).toBe(0);
  expect(estimateTokens(" ")).toBe(1);
});

test("any text, lone surrogates included, gets a whole number that never falls as the text grows", () => {
  const unit = fc.oneof(fc.nat(0x7f), fc.nat(0xffff)).map((code) => String.fromCharCode(code));
  fc.assert(
    fc.property(fc.string({ unit }), fc.string({ unit }), (head, tail) => {
      const whole = estimateTokens(head + tail);
      expect(Number.isInteger(whole)).toBe(true);
      expect(whole).toBeGreaterThanOrEqual(estimateTokens(head));
    }),
    { seed: 1 },
  );
});
