import { openLedger } from "../../../dist/index.js";

/** Texts that each stand for one message: a prompt, an answer, a call's words, or the end of a result. */
const MESSAGES = /Please do job:\w+ now|Room \w+ is counted|Opening \w+\.|Shelf 119 of room [\w-]+/g;

export const READ = /^(Ledger)?Read$/;

async function all(stream) {
  const items = [];
  for await (const item of stream) items.push(item);
  return items;
}

/** What each session and thread of the store holds. */
export async function readStore(location) {
  const ledger = await openLedger(location, { create: false });
  try {
    const { findings } = await ledger.verify(undefined, { requests: true });
    const threads = [];
    for (const { id, forkedFrom } of await all(ledger.sessions())) {
      const session = await ledger.session(id, { create: false });
      const events = await all(session.events());
      threads.push({ id, events, checkpoints: await session.checkpoints(), ...textsIn(events, forkedFrom?.seq) });
    }
    return { findings, threads };
  } finally {
    await ledger.close();
  }
}

/** What a message says. A call that hands a prompt on is not that prompt. */
const saidIn = ({ content = "" }) =>
  typeof content === "string" ? content : content.map((part) => part.text ?? JSON.stringify(part.data) ?? "").join("");

/**
 * For each message's text, the events that hold it. A page of Read and our own summaries may quote any. A message that
 * the agent has itself put in other words is a new version, and is counted apart.
 */
function textsIn(events, forkedAt = 0) {
  const holders = new Map();
  const versions = new Map();
  let reworded = 0;
  for (const { seq, type, payload } of events) {
    if (type === "tool.finished" && READ.test(payload.name)) continue;
    if (type === "context.compacted" && payload.method !== "client") continue;
    const said = payload.content ? saidIn(payload) : JSON.stringify(payload);
    const whole = JSON.stringify([said, [payload.content].flat().map((part) => [part?.type, part?.arguments])]);
    const earlier = versions.get(payload.replaces ?? seq) ?? [];
    versions.set(payload.replaces ?? seq, [...earlier, whole]);
    if (earlier.length > 0 && !earlier.includes(whole)) reworded += seq > forkedAt ? 1 : 0;
    else
      for (const text of new Set(said.match(MESSAGES)))
        holders.set(text, [...(holders.get(text) ?? []), `${type} ${seq}`]);
  }
  return { texts: holders, reworded };
}

/** The thread in which the model said `text`, as opposed to those that were sent a copy. */
export const threadThatSaid = (threads, text) =>
  threads.find(({ events }) =>
    events.some(
      ({ type, payload }) => type === "model.responded" && payload.request && JSON.stringify(payload).includes(text),
    ),
  );
