// An adapter's first call in a new process, with `history: "new"`, in a long conversation against a short one.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { inChild } from "../support/child.mjs";
import { interleave, median } from "../support/measure.mjs";

const TURNS = [500, 25_000];
const ROUNDS = 15;

export default async function firstCall({ report, keep, progress }) {
  const folders = TURNS.map((turns) => join(keep, `chat-${turns}`));
  for (const [at, turns] of TURNS.entries()) {
    progress(`${turns} turns`);
    if (!existsSync(folders[at])) await inChild("first-call", "build", folders[at], turns);
  }
  const arms = folders.map((folder) => () => inChild("first-call", "first", folder));
  const [short, long] = await interleave(ROUNDS, arms);
  report.samples.firstCall = { short, long };
  report.target("First call after 25,000 turns", {
    ours: median(long),
    other: median(short),
    against: "after 500",
    unit: "ms",
    goal: ["≤", 1.5],
  });
}
