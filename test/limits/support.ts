export const OVER = { code: "limit_exceeded" };

export function nested(depth, core = 0) {
  let value = core;
  for (let level = 0; level < depth; level++) value = [value];
  return value;
}

export const nestedText = (depth) => "[".repeat(depth) + "]".repeat(depth);

/** A hundred objects, whose JSON would have 2^100 leaves. */
export function expanding() {
  let value = { leaf: "x".repeat(100) };
  for (let level = 0; level < 100; level++) value = { a: value, b: value };
  return value;
}
