import { join } from "node:path";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { RunledgerError } from "@runledger/events";
import fc from "fast-check";
import { expect, test } from "vitest";
import { checkTranscript, importTranscript } from "../src/import/index.ts";
import { conversation, jsonl, LOGS, pi, workbench } from "./fixtures/transcripts.ts";

// Long enough to split characters across the chunks that a file is read in.
const LONG = "é😀\u2028".repeat(40_000);
const SAMPLES = {
  log: jsonl([...LOGS.pi, pi.user(LONG)]),
  array: JSON.stringify([{ role: "user", content: LONG }], null, 1),
};
const utf16 = (text) => Buffer.from(text, "utf16le");

test.each([
  ["a byte order mark", (text) => `\ufeff${text}`],
  ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["blank lines", (text) => `\n${text.replaceAll("\n", "\n \n")}`],
  ["no final newline", (text) => text.trimEnd()],
  ["UTF-16", (text) => utf16(`\ufeff${text}`)],
  ["big-endian UTF-16", (text) => utf16(`\ufeff${text}`).swap16()],
  ["UTF-16 without a mark", utf16],
  ["gzip", (text) => gzipSync(`\ufeff${text}`)],
])("a file with %s gives what the clean file does", async (_, change) => {
  for (const text of Object.values(SAMPLES)) {
    const clean = await (await workbench()).load(text);
    const { result, events } = await (await workbench()).load(change(text));
    expect(result).toEqual(clean.result);
    expect(conversation(events)).toEqual(conversation(clean.events));
    expect(conversation(events).at(-1)).toBe(LONG);
  }
});

test("a stream imports like a file, and needs a name where it has no id", async () => {
  const { ledger, events } = await workbench();
  const stream = (text) => Readable.from([Buffer.from(text).subarray(0, 1), Buffer.from(text).subarray(1)]);
  await importTranscript(ledger, stream(SAMPLES.log));
  expect(conversation(await events("pi-1"))).toEqual(["summary: so far", "two", "three", LONG]);
  await expect(importTranscript(ledger, stream(SAMPLES.array))).rejects.toThrow("Give the session a name");
});

test("a file without an id is named after itself", async () => {
  const { ledger, file } = await workbench();
  expect((await importTranscript(ledger, file(gzipSync(SAMPLES.array), "run.2.json.gz"))).session).toBe("run.2");
});

test("a checked file imports as it was checked, though it has grown since, and progress only rises", async () => {
  const { ledger, file } = await workbench();
  const seen = [];
  const checked = await checkTranscript(file(SAMPLES.log), { onProgress: (done, total) => seen.push(done / total) });
  file(`${SAMPLES.log}junk\n${jsonl([pi.user("later")])}`);
  expect((await importTranscript(ledger, checked)).events).toBe(10);
  expect(seen).toEqual(seen.toSorted((a, b) => a - b));
  expect(seen.at(-1)).toBe(1);
});

test("a torn last line is left out with one warning", async () => {
  const warnings = [];
  const torn = Buffer.from(SAMPLES.log).subarray(0, -9);
  const { result, events } = await (await workbench()).load(torn, { onWarning: (each) => warnings.push(each) });
  expect(conversation(events).at(-1)).toBe("three");
  expect(result.skipped).toEqual({ "torn last line": 1 });
  expect(warnings).toEqual([expect.stringContaining("line 9")]);
});

const nested = (depth) => `${"[".repeat(depth)}${"]".repeat(depth)}`;

test.each([
  ["broken JSON", '{"type": "mess', "not valid JSON"],
  ["bytes that are not UTF-8", Buffer.from('{"type": "\xff"}', "latin1"), "not valid UTF-8"],
  ["a value that is no record", "7", "a JSON object is required"],
  ["a message of the wrong shape", JSON.stringify(pi.user(7)), "message.content"],
  ["data that no event can hold", `{"type": "custom", "data": ${nested(300)}}`, "nested over 256 deep"],
  ["bottomless arguments", JSON.stringify(pi.reply([pi.call("c")])).replace('"."', nested(100_000)), "nested too"],
])("%s in the middle is refused by line, unless salvaged", async (_, line, problem) => {
  const { load, names } = await workbench();
  const pieces = [jsonl([pi.header, pi.user("a")]), "\n", line, "\n", jsonl([pi.user("b")])];
  const data = Buffer.concat(pieces.map((piece) => Buffer.from(piece)));
  const message = expect.stringMatching(new RegExp(`line 4: .*${problem}`));
  await expect(load(data)).rejects.toMatchObject({ code: "invalid_transcript", message });
  expect(await names()).toEqual([]);
  const warnings = [];
  const { result, events } = await load(data, { salvage: true, onWarning: (each) => warnings.push(each) });
  expect([conversation(events), result.skipped, warnings]).toEqual([["a", "b"], { "damaged record": 1 }, [message]]);
  expect((await load(data, { salvage: true })).result.events).toBe(0);
});

test("an array that is cut off is refused, unless salvaged", async () => {
  const { load } = await workbench();
  const cut = '[{"role": "user", "content": "a"},\n{"role": "us';
  await expect(load(cut)).rejects.toThrow("line 2: the file ends before its JSON is closed");
  expect(conversation((await load(cut, { salvage: true })).events)).toEqual(["a"]);
});

test.each([
  ["", "is empty"],
  ["\ufeff\n", "is empty"],
  ["[]", "holds no messages"],
  [jsonl([pi.header]), "holds no messages"],
  ["name,age\nx,3\n", "in a known format"],
  ['{"name": "a package"}', "in a known format"],
  ['[{"speaker": "user", "said": "hi"}]', "in a known format"],
  [gzipSync(SAMPLES.log).subarray(0, 200), "damaged gzip file"],
])("a file that is no transcript says why (%#)", async (data, problem) => {
  const message = expect.stringContaining(problem);
  await expect((await workbench()).load(data)).rejects.toMatchObject({ code: "invalid_transcript", message });
});

test("a missing file and a folder say so", async () => {
  const { folder } = await workbench();
  await expect(checkTranscript(join(folder, "absent"))).rejects.toThrow("does not exist");
  await expect(checkTranscript(folder)).rejects.toThrow("is a folder");
});

/** `value` with its `target`th node, in document order, replaced. */
function mutate(value, target, replacement) {
  let seen = 0;
  return JSON.parse(JSON.stringify(value, (key, child) => (key && seen++ === target ? replacement : child)));
}

test("a mangled transcript gives a typed error and stores nothing, or imports once", async () => {
  const { load, names } = await workbench();
  const items = LOGS.codex.filter(({ type }) => type === "response_item").map(({ payload }) => payload);
  const messages = LOGS["claude-code"].flatMap(({ type, message }) => (message ? [{ ...message, role: type }] : []));
  const odd = fc.constantFrom(null, "", -1, 2 ** 53 - 1, [], {}, [null], { toString: 1 }, "a", "u1", "\ud800", true);
  const change = fc.record({
    records: fc.constantFrom(...Object.values(LOGS), items, messages),
    edits: fc.array(fc.tuple(fc.nat(130), fc.oneof(odd, fc.jsonValue())), { maxLength: 4 }),
    flips: fc.array(fc.tuple(fc.nat(1200), fc.constantFrom(...Buffer.from('"\\[]{},:\n\0é'))), { maxLength: 1 }),
    wrap: fc.constantFrom(jsonl, JSON.stringify, (all) => JSON.stringify({ messages: all, system: "s" })),
    salvage: fc.boolean(),
  });
  let run = 0;
  const property = fc.asyncProperty(change, async ({ records, edits, flips, wrap, salvage }) => {
    const data = Buffer.from(wrap(edits.reduce((all, [at, value]) => mutate(all, at, value), records)));
    for (const [at, byte] of flips) data[at] = byte;
    const options = { session: `fuzz-${run++}`, salvage };
    const outcome = await load(data, options).catch((error) => error);
    if (outcome instanceof Error) {
      expect(outcome).toBeInstanceOf(RunledgerError);
      expect(outcome.code).toBe("invalid_transcript");
      expect(await names()).not.toContain(options.session);
    } else expect((await load(data, options)).result.events).toBe(0);
  });
  await fc.assert(property, { seed: 11, numRuns: 400 });
});
