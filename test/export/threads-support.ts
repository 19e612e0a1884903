import { fork } from "@runledger/lifecycle";
import { ask } from "../lifecycle/support.ts";
import { png, say } from "../support/harness.ts";

const PICTURE = png(30, 30, 60_000, 3);

/** Starts a thread as a request does: empty, or as a fork of the session `source` at its head. */
export async function startThread(ledger, id, name, source?: string) {
  const { events } = ledger.engine;
  const started = { spawnedBy: { session: (await events.find(id)).uid }, thread: name };
  const full = `${id}/thread/${name}`;
  const parent = source && (await events.find(source));
  await (parent ? fork(events, parent, full, (await parent.head()).seq, started) : events.create(full, started));
  return ledger.session(full, { window: 100_000 });
}

/** The ids that {@link threaded} makes, under the session `id`. */
export const idsUnder = (id) => [
  id,
  ...["title", "side", "deeper", "side/thread/own", "last"].map((name) => `${id}/thread/${name}`),
];

/** Session `s` has an empty thread, forks of itself and of a thread, and a thread's thread. All forks hold `secret`. */
export async function threaded(ledger) {
  const s = await ledger.session("s", { window: 100_000 });
  const secret = await say(s, "The password is swordfish.");
  await ask(s);
  const title = await startThread(ledger, "s", "title");
  await say(title, [{ type: "text", text: "Give it a title." }, PICTURE]);
  await ask(title);
  const side = await startThread(ledger, "s", "side", "s");
  await say(side, "On the side.");
  await say(await startThread(ledger, "s", "deeper", side.id), "Deeper.");
  await ask(side);
  await say(await startThread(ledger, side.id, "own"), "A thread's own.");
  await say(s, [PICTURE]);
  await ask(s);
  await say(await startThread(ledger, "s", "last", "s"), "At the very end.");
  return { s, title, side, secret };
}
