// The seeded session. Steps are numbered back from its end, so sessions of any length finish with the same steps.
import { fstatSync, openSync, readSync } from "node:fs";
import { join } from "node:path";

export const WINDOW = 200_000;
export const SYSTEM = "You review source code. Read one file at a time, and say what you find.";
/** It ends a turn, before the next user message. A checkpoint would keep every request of a turn that never ended. */
export const REPLY = "That is all I found in this module.";
export const TOOL = "read_file";
/** Every session is compacted this many steps before its end, and what follows is measured. */
export const STRETCH = 400;

const MEDIAN_BYTES = 1000;
/** The spread of a log-normal size whose 99th percentile is 60 times its median. */
const SIGMA = Math.log(60) / 2.326;
const MAX_BYTES = 250_000;
const STEPS_PER_TURN = 20;

/** 18 MB of C and JavaScript from dependencies that the lockfile pins. */
const CORPUS = ["better-sqlite3/deps/sqlite3/sqlite3.c", "typescript/lib/typescript.js"].map((path) => {
  const file = openSync(join(import.meta.dirname, "../node_modules", path));
  return { file, size: fstatSync(file).size };
});

/** It is read on demand, so that the corpus is no part of a process's memory. */
export function sourceText(offset, bytes, source = 1) {
  const { file, size } = CORPUS[source];
  const buffer = Buffer.allocUnsafe(bytes);
  readSync(file, buffer, 0, bytes, offset % (size - bytes));
  return buffer.toString();
}

let state = 20_240_229;
const random = () => {
  state = (state * 48_271) % 2_147_483_647;
  return state / 2_147_483_647;
};

/** Results walk through the corpus, so text comes again only after all the rest has. */
const slices = [];
const offsets = CORPUS.map(() => 1_000_000);
function slice(index) {
  while (slices.length <= 3 * index) {
    const normal = Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
    const bytes = Math.min(MAX_BYTES, Math.ceil(MEDIAN_BYTES * Math.exp(SIGMA * normal)));
    const source = Math.floor(random() * CORPUS.length);
    slices.push(offsets[source], bytes, source);
    offsets[source] += bytes;
  }
  return slices.slice(3 * index, 3 * index + 3);
}

/** A tool's result, for any index from 0. */
export const resultAt = (index) => sourceText(...slice(index));

/** A session of N steps runs from step -N to step -1. */
export function stepAt(index) {
  const n = -index;
  return {
    index,
    user: n % STEPS_PER_TURN === 0 ? `Review module ${n}, and list whatever looks wrong in it.` : undefined,
    text: `Next I will read part ${n}, to see how its callers handle errors.`,
    callId: `toolu_${String(n).padStart(8, "0")}`,
    input: { path: `src/module-${n % 97}/part-${n}.ts` },
    result: resultAt(n - 1),
  };
}

export const indexOfCall = (callId) => -Number(callId.slice("toolu_".length));

export function* steps(from, to) {
  for (let index = from; index < to; index++) yield stepAt(index);
}

/** The UTF-8 bytes of the messages' text, the calls' arguments and the results. */
export function textBytes(from, to) {
  let bytes = 0;
  for (const { user = "", text, input, result } of steps(from, to))
    bytes += Buffer.byteLength((user && REPLY) + user + text + JSON.stringify(input) + result);
  return bytes;
}

/** The characters in all the strings of a value. Unlike serialising it, this makes no garbage. */
export function characters(value) {
  if (typeof value === "string") return value.length;
  let sum = 0;
  if (typeof value === "object") for (const key in value) sum += characters(value[key]);
  return sum;
}
