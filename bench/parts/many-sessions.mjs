// Peak memory of a process that touches many sessions, against its peak after a tenth of them.
import { join } from "node:path";
import { inChild } from "../support/child.mjs";
import { figure } from "../support/report.mjs";

/** What counts as bounded: ten times the sessions may take a quarter more, which is within the collector's slack. */
const GROWTH = 1.25;

export default async function manySessions({ report, scratch, sessions }) {
  const tenth = Math.ceil(sessions / 10);
  const [other, ours] = await inChild("build", "touch", join(scratch, "many"), [tenth, sessions]);
  const row = (key) => ({
    ours: ours[key],
    other: other[key],
    against: `after ${figure(tenth)}`,
    unit: "MiB",
    goal: ["≤", GROWTH],
  });
  report.target(`Peak memory, ${figure(sessions)} sessions touched`, row("peak"));
  report.target("The same, live after a collection", row("live"));
}
