// What a release promises. A snapshot may gain lines; one that loses or changes a line may break a user's program.
import { expect, test } from "vitest";
import { declarations, undocumented } from "./declarations.ts";

test("the exported API is as its snapshot says", async () => {
  await expect(declarations()).toMatchFileSnapshot("snapshots/api.txt");
});

test("every export has a doc comment", () => {
  expect(undocumented()).toEqual([]);
});
