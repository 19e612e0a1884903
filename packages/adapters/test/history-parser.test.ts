import fc from "fast-check";
import { expect, test } from "vitest";
import { parseGrowing } from "../src/fetch/history-parser.ts";

const FILLER = { role: "user", content: 'é😀\\"]'.repeat(4000) };

test("whatever each request keeps of the one before, it parses as JSON.parse would parse it", () => {
  const tricky = fc.constantFrom('"messages"', "messages", "\\", '\\"', "],", "汉");
  const value = fc.oneof(tricky, fc.jsonValue({ maxDepth: 2 }), fc.record({ messages: fc.array(tricky) }));
  const request = fc.record({
    drop: fc.constantFrom(0, 0, 0, 1, 3),
    add: fc.array(value, { maxLength: 3 }),
    after: value,
  });
  let sessions = 0;
  fc.assert(
    fc.property(
      fc.array(request, { maxLength: 8 }),
      value,
      fc.boolean(),
      fc.constantFrom(0, 1),
      (requests, before, bytes, indent) => {
        const session = `session ${sessions++}`;
        let messages = [FILLER];
        for (const { drop, add, after } of requests) {
          messages = [...messages.slice(0, Math.max(1, messages.length - drop)), ...add];
          const text = JSON.stringify({ before, messages, after }, null, indent);
          expect(JSON.stringify(parseGrowing(session, bytes ? Buffer.from(text) : text))).toBe(
            JSON.stringify(JSON.parse(text)),
          );
        }
      },
    ),
    { seed: 4, numRuns: 200 },
  );
});

test.each([String, Buffer.from])("messages that were sent before are not parsed again (%#)", (as) => {
  const body = (...more) => as(JSON.stringify({ messages: [FILLER, ...more], model: "m" }));
  const [first] = parseGrowing("reuse", body()).messages;
  expect(parseGrowing("reuse", body("a")).messages[0]).toBe(first);
  expect(parseGrowing("reuse", body("a", "b")).messages[0]).toBe(first);
});

test("what follows a known history is still held to JSON's rules", () => {
  const start = `{"messages":[${JSON.stringify(FILLER)}`;
  parseGrowing("rules", `${start}]}`);
  expect(() => parseGrowing("rules", `${start},]}`)).toThrow(SyntaxError);
  for (const key of ["messages", "m\\u0065ssages"])
    expect(parseGrowing("rules", `${start},1],"${key}":[2]}`)).toEqual({ messages: [2] });
});
