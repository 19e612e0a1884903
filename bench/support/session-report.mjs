// Turns the samples of parts/session.mjs into rows.
import { mean, median, sum } from "./measure.mjs";
import { figure, stepsLabel } from "./report.mjs";

/** A peer's context can take seconds, so all are compared after every fifth step. */
export const PEER_CONTEXT_EVERY = 5;

const MEMORY_MIB = 200;
const CONTEXT = "next context";

const samplesOf = (arm) => arm.blocks.flatMap((block) => block.samples);
const partOf = (arm, part) => samplesOf(arm).map(({ parts }) => parts[part]);
const resumeOf = (arm, key = "ms") => median(arm.resumes.map((resume) => resume[key]));
const compared = (arm) => samplesOf(arm).filter(({ index }) => (index + 1) % PEER_CONTEXT_EVERY === 0);
const contextOf = (arm) => median(compared(arm).map(({ parts }) => parts[CONTEXT]));
const writeOf = (arm) => median(samplesOf(arm).map(({ total, parts }) => total - (parts[CONTEXT] ?? 0)));
const contextSize = (arm) => median(arm.blocks.slice(0, 19).map((block) => block.characters)) / 1000;

function stepColumn(arm) {
  const [paced, packed] = [true, false].map((one) =>
    arm.blocks.filter(({ samples }) => (samples.length === 1) === one),
  );
  const deferred = sum(packed.map((block) => block.deferred)) / sum(packed.map(({ samples }) => samples.length));
  const afterEach = median(paced.map((block) => block.deferred));
  const whole = mean(samplesOf(arm).map(({ total }) => total));
  const parts = Object.keys(samplesOf(arm)[0].parts);
  return {
    ...Object.fromEntries(
      parts.map((part) => [
        `${part}, p50 (mean)`,
        `${figure(median(partOf(arm, part)))} (${figure(mean(partOf(arm, part)))})`,
      ]),
    ),
    "projections, steps back to back, mean": deferred,
    "projections, a pause after each step, p50": afterEach,
    "whole step, back to back, mean": whole + deferred,
    "whole step, with pauses": whole + afterEach,
    "cold resume, p50": resumeOf(arm),
    "cold resume with module loading, p50": resumeOf(arm, "withLoading"),
    "checkpoints in the stretch, count": sum(arm.blocks.map((block) => block.points.length)),
    "context in the stretch, p50, thousand characters": contextSize(arm),
    "context at the resume, thousand characters": resumeOf(arm, "characters") / 1000,
  };
}

function reportLengths(report, short, long) {
  const [against, at] = [`at ${stepsLabel(short.length)}`, stepsLabel(long.length)];
  const [ours, other] = [long, short].map((arm) => median(partOf(arm, CONTEXT)));
  report.target(`Next context, ${at}`, { ours, other, against, unit: "ms", goal: ["≤", 1.3] });
  report.target(`Cold resume, ${at}`, {
    ours: resumeOf(long),
    other: resumeOf(short),
    against,
    unit: "ms",
    goal: ["≤", 1.5],
  });
  const bound = { other: MEMORY_MIB, against: "the bound", unit: "MiB", goal: ["≤", 1] };
  report.target(`Peak memory, running ${at}`, { ours: Math.max(long.peakMiB, long.stretchMiB), ...bound });
  report.target(`Peak memory, resuming ${at}`, { ours: resumeOf(long, "peakMiB"), ...bound });
}

function reportPeers(report, middle, peers) {
  const at = stepsLabel(middle.length);
  const best = (measure) => {
    const [peer] = peers.toSorted((a, b) => measure(a) - measure(b));
    return { ours: measure(middle), other: measure(peer), against: peer.name, unit: "ms" };
  };
  report.target(`Next context, ${at}`, { ...best(contextOf), goal: ["<", 1] });
  report.target(`Cold resume, ${at}`, { ...best(resumeOf), goal: ["<", 1] });
  const rows = [{ ...middle, name: "runledger", synced: "every event" }, ...peers].map((arm) => ({
    Subject: arm.name,
    Steps: `${figure(arm.length + arm.next)}${arm.stopped ? ", stopped" : ""}`,
    "Synced to disk": arm.synced,
    "Record a step, ms": writeOf(arm),
    "Next context, ms": contextOf(arm),
    "Context, thousand characters": contextSize(arm),
    "Cold resume, ms": resumeOf(arm),
    "With loading, ms": resumeOf(arm, "withLoading"),
    "Disk ÷ text": arm.diskBytes / arm.textBytes,
  }));
  report.table("Peers", rows);
}

export function reportSession(report, { ours, middle, peers }) {
  if (ours.length > 1) reportLengths(report, ours[0], ours.at(-1));
  const disk = (bytes, against) => ({ ours: middle.diskBytes / 1e6, other: bytes / 1e6, against, unit: "MB" });
  report.target(`Disk, ${stepsLabel(middle.length)}`, { ...disk(middle.payloadBytes, "the payloads"), goal: ["≤", 1] });
  report.target("The same, against less", disk(middle.textBytes, "the messages' text"));
  const columns = ours.map(stepColumn);
  const rows = Object.keys(columns[0]).map((row) => ({
    "In ms, unless said": row,
    ...Object.fromEntries(ours.map((arm, at) => [stepsLabel(arm.length), columns[at][row]])),
  }));
  report.table("A step and its parts", rows);
  if (peers.length > 0) reportPeers(report, middle, peers);
}
