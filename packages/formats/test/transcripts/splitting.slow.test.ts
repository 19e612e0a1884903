import fc from "fast-check";
import { expect, test } from "vitest";
import { splitDocument } from "../../src/transcripts/document.ts";
import { splitLines } from "../../src/transcripts/records.ts";

async function split(splitter, text, size = 3) {
  const bytes = Buffer.from(text);
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
  }
  const records = [];
  for await (const record of splitter(chunks())) records.push(record);
  return records;
}

const tricky = fc.string({ unit: fc.constantFrom(...'"\\[]{},:\n é😀\ufeff\u2028', "\ud800") });
const values = fc.array(fc.oneof(fc.jsonValue(), tricky, fc.dictionary(tricky, tricky)));

test("lines, arrays and bodies give what JSON.parse does, wherever their chunks end", async () => {
  const property = fc.asyncProperty(values, fc.integer({ min: 1, max: 9 }), fc.nat(2), async (all, size, indent) => {
    const expected = JSON.parse(JSON.stringify(all));
    // A clone lacks the notes on how numbers and keys were written.
    const read = async (splitter, text) =>
      (await split(splitter, text, size)).map(({ value }) => structuredClone(value));
    expect(await read(splitLines, all.map((each) => JSON.stringify(each)).join("\n"))).toEqual(expected);
    const indented = all.map((each) => JSON.stringify({ each }, null, indent + 1)).join("\r\n\n");
    expect(await read((chunks) => splitLines(chunks, true), indented)).toEqual(expected.map((each) => ({ each })));
    expect(await read(splitDocument, JSON.stringify(all, null, indent))).toEqual(expected);
    const body = JSON.stringify({ before: all, messages: all, after: 1 }, null, indent);
    expect(await read(splitDocument, body)).toEqual([expected, [], ...expected, 1]);
  });
  await fc.assert(property, { seed: 3, numRuns: 200 });
});

test("a document shows damage exactly when JSON.parse refuses it", async () => {
  const token = fc.constantFrom("[", "]", "{", "}", ",", ":", "1", '"messages"', '"a":', '"messages":[', " ");
  const property = fc.asyncProperty(
    fc.constantFrom("[", "{"),
    fc.array(token, { maxLength: 6 }),
    async (open, rest) => {
      for (const text of ["", "]", "}", "]}"].map((close) => open + rest.join("") + close)) {
        const valid = await Promise.resolve(text)
          .then(JSON.parse)
          .then(Boolean, () => false);
        expect(
          (await split(splitDocument, text)).every(({ damage }) => !damage),
          text,
        ).toBe(valid);
      }
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 2000 });
});

test("an element is placed on the line where it starts", async () => {
  const records = await split(splitDocument, '[\n {\n "a": 1\n },\n\n oops,\n 3]');
  expect(records).toMatchObject([
    { line: 2 },
    { line: 6, damage: "it is not valid JSON (unexpected token 'o')" },
    { line: 7, value: 3 },
  ]);
});

test.each([
  ['[{\r\n "a": 1,\r\n\r\n "b": 2\r\n "c": 3\r\n}]', 5, "expected ',' or '}'"],
  ["[1,\n]", 2, "a comma or a colon has no value"],
  ["[\u001b]", 1, "(unexpected token 'U+001B')"],
])("a fault of syntax is named, on the line that an editor shows (%#)", async (text, line, problem) => {
  const fault = (await split(splitDocument, text)).find(({ damage }) => damage);
  expect(fault).toMatchObject({ line, damage: expect.stringContaining(problem) });
});

const MESSAGES = Array.from({ length: 5 }, (_, id) => ({
  id,
  content: [{ text: 'a "}, {" and a ] \\' }, { text: "b", more: { list: [{}, {}] } }],
  role: "user",
}));
const aLineEach = (indent) => MESSAGES.map((each) => indent + JSON.stringify(each)).join(",\n");
const messagesIn = (records) => records.flatMap(({ value, field }) => (value && !field ? [value] : []));

test.each([
  ["indented", JSON.stringify(MESSAGES, null, 1)],
  ["indented by tabs, with CRLF", JSON.stringify(MESSAGES, null, "\t").replaceAll("\n", "\r\n")],
  ["in a body", JSON.stringify({ messages: MESSAGES, tools: [{ name: "ls" }] }, null, 2)],
  ["a record a line", `[\n${aLineEach("")}\n]`],
  ["a record a line, in a body", `{"messages": [\n${aLineEach("  ")}\n], "tools": [\n  {"name": "ls"}\n]}`],
])("damage to a line of an array (%s) costs only the record that it is in", async (_, text) => {
  const lines = text.split("\n");
  const starts = (await split(splitDocument, text)).filter(({ field }) => !field).map(({ line }) => line - 1);
  // The first line of all shows where records start.
  for (let at = starts[0] + 1; at < starts[4] + starts[1] - starts[0]; at++) {
    const hit = starts.findLastIndex((start) => start <= at);
    const cuts = Array.from(lines[at], (_, length) => lines[at].slice(0, length)).filter((cut) => !/\s$/.test(cut));
    for (const line of [...cuts, `${lines[at]}}`, `${lines[at]}"`, lines[at].replace("a ", "a\n")]) {
      const records = await split(splitDocument, lines.with(at, line).join("\n"), 1 + (at % 3) * 40);
      const others = (all) => all.filter(({ id }) => id !== hit && id !== undefined);
      expect(others(messagesIn(records)), `${at}: ${line}`).toEqual(others(MESSAGES));
      expect(messagesIn(records).length).toBeLessThanOrEqual(MESSAGES.length);
      if (text.includes("tools")) expect(records.at(-1)).toMatchObject({ field: "tools" });
    }
  }
});

test.each([
  ["on one line", JSON.stringify(MESSAGES)],
  ["with no indent", JSON.stringify(MESSAGES, null, 1).replace(/^ +/gm, "")],
])("damage to an array %s that hides the next record says that the rest is lost", async (_, text) => {
  for (const edit of ['$1,"open":[', '$1,"', "$1}]"]) {
    const records = await split(splitDocument, text.replace(/("id": ?2)/, edit));
    expect(messagesIn(records).filter(({ role }) => role)).toEqual(MESSAGES.slice(0, 2));
    expect(records.at(-1)).toMatchObject({ lost: "rest" });
  }
});

test("valid JSON is read whole, however its lines are laid out", async () => {
  const tokens = JSON.stringify({ messages: [...MESSAGES, [{}, {}]], tools: [{}] }).match(/"(\\.|[^"])*"|./g);
  const gap = fc.constantFrom("", "", "\n", "\n ");
  const property = fc.asyncProperty(fc.infiniteStream(gap), async (gaps) => {
    const text = tokens.map((token) => token + gaps.next().value).join("");
    expect((await split(splitDocument, text, 50)).map(({ value }) => value)).toEqual([[], ...MESSAGES, [{}, {}], [{}]]);
  });
  await fc.assert(property, { seed: 7, numRuns: 500 });
});

test("an array in which every record is left open is read in linear time", async () => {
  const records = await split(splitDocument, `[\n${'{"open": [\n'.repeat(30_000)}{"last": 1}\n]`, 65_536);
  expect([records.length, records.at(-1)]).toMatchObject([30_001, { line: 30_002, value: { last: 1 } }]);
});
