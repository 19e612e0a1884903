import { expect, test } from "vitest";
import { upcast, versionOf } from "../src/versions.ts";

const upcasts = {
  custom: [({ title }) => ({ name: title }), ({ name }) => ({ name, data: null })],
};

test("each type has a version of its own", () => {
  expect([versionOf("custom", upcasts), versionOf("user.message", upcasts)]).toEqual([3, 1]);
});

test.each([
  [1, { title: "a" }],
  [2, { name: "a" }],
  [3, { name: "a", data: null }],
])("a payload of version %i is read as one of the latest", (version, payload) => {
  expect(upcast("custom", version, payload, upcasts)).toEqual({ name: "a", data: null });
});
