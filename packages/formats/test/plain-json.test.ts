import { plainJson } from "@runledger/formats";
import { expect, test } from "vitest";

test("a framework's value is copied as JSON would keep it, with bytes as base64", () => {
  const plain = {
    ...JSON.parse('{"__proto__":{"a":1}}'),
    at: new Date(0),
    list: [undefined, Number.NaN],
    run() {},
    none: undefined,
  };
  expect(JSON.stringify(plainJson(plain))).toBe(JSON.stringify(plain));
  expect(plainJson({ data: Buffer.from("hi") })).toEqual({ data: "aGk=" });
});
