// The last steps of each session, taken in turns by runledger and the peers, and then cold resumes.
import { join } from "node:path";
import { payloadBytes } from "../subjects/runledger.mjs";
import { inChild, startChild } from "../support/child.mjs";
import { bytesIn } from "../support/files.mjs";
import { historyOf } from "../support/histories.mjs";
import { interleave } from "../support/measure.mjs";
import { installPeers, PEERS } from "../support/peers.mjs";
import { PEER_CONTEXT_EVERY, reportSession } from "../support/session-report.mjs";
import { STRETCH, textBytes } from "../workload.mjs";

const BLOCK = 20;
const RESUMES = 7;
const CAPS = { capMs: 120_000, capBytes: 1e9 };

/** `next` is the arm's next step. A peer that was stopped by a cap goes on from there. */
const start = (arm) => ({ ...arm, child: startChild("subject"), next: -STRETCH, blocks: [] });

async function startOurs(run, length) {
  const arm = start({ length, module: "subjects/runledger", ...(await historyOf(run, length, `ours-${length}`)) });
  await arm.child.call("open", { module: arm.module, folder: arm.folder, options: arm.options });
  return arm;
}

async function startPeer(run, peer, { length, points }) {
  const arm = start({ ...peer, length, folder: join(run.scratch, peer.name.replace(/\W+/g, "-")) });
  await arm.child.call("open", { module: arm.module, folder: arm.folder, options: arm.options });
  arm.next = await arm.child.call("fill", { folder: arm.folder, from: -length, to: -STRETCH, points, ...CAPS });
  run.progress(`built ${length + arm.next} steps in ${peer.name}`);
  // A stopped peer goes on with the points that it was given, and takes a shorter stretch.
  return { ...arm, stopped: arm.next < -STRETCH };
}

async function startPeers(run, middle) {
  const peers = [];
  for (const peer of run.peers ? PEERS : []) peers.push(await startPeer(run, peer, middle));
  return peers;
}

async function take(arm, count, options) {
  const block = await arm.child.call("block", { from: arm.next, to: arm.next + count, ...options });
  arm.next += count;
  arm.blocks.push(block);
  return block;
}

/** The last block is taken a step at a time, with a pause after each, as when a model is waited for. */
async function stretch(ours, peers, middle) {
  for (let round = 0; round < STRETCH / BLOCK; round++) {
    const first = middle.blocks.length;
    const inTurn = (arms) => arms.map((_, turn) => arms[(round + turn) % arms.length]);
    const paced = round === STRETCH / BLOCK - 1;
    for (let pass = 0; pass < (paced ? BLOCK : 1); pass++)
      for (const arm of inTurn(ours)) await take(arm, paced ? 1 : BLOCK);
    const points = middle.blocks.slice(first).flatMap((block) => block.points);
    for (const arm of inTurn(peers)) {
      const own = arm.stopped ? [] : points;
      await take(arm, arm.stopped ? PEER_CONTEXT_EVERY : BLOCK, { points: own, contextEvery: PEER_CONTEXT_EVERY });
    }
  }
}

export default async function session(run) {
  if (run.peers) Object.assign(run.versions, installPeers());
  const lengths = [...new Set(run.steps)];
  const starting = lengths.map((length) => startOurs(run, length));
  const startingMiddle = starting[lengths.indexOf(run.steps[1])];
  // The peers are filled while the longest session is still being built. Nothing is timed yet.
  const [ours, middle, peers] = await Promise.all([
    Promise.all(starting),
    startingMiddle,
    startingMiddle.then((arm) => startPeers(run, arm)),
  ]);
  await stretch(ours, peers, middle);
  const arms = [...ours, ...peers];
  for (const arm of arms) {
    arm.stretchMiB = await arm.child.call("close").finally(arm.child.stop);
    arm.diskBytes = bytesIn(arm.folder);
    if (arm.length === middle.length) arm.textBytes = textBytes(-arm.length, arm.next);
  }
  middle.payloadBytes = await payloadBytes(middle.folder);
  run.progress("took the last steps");
  const resume = ({ module, folder, options, next }) =>
    inChild("subject", "resume", { module, folder, options, last: next - 1 });
  const resumes = await interleave(
    RESUMES,
    arms.map((arm) => () => resume(arm)),
  );
  for (const [at, arm] of arms.entries()) arm.resumes = resumes[at];
  run.report.samples.session = arms.map(({ child: _, points: __, ...arm }) => arm);
  reportSession(run.report, { ours, middle, peers });
}
