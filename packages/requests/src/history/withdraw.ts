import { checkpointReverts } from "@runledger/agent";
import type { SessionWriter } from "@runledger/engine";
import type { EventType, NewEvent } from "@runledger/events";
import { CALLER, type Item, resultsOf, type Transcript } from "@runledger/projections";

/** After this many withdrawals without an answer, messages that the caller did not send are withdrawn too. */
const MAX_OWN_WITHDRAWALS = 2;

/**
 * The events that take the messages of a request that was refused, or could not fit, out of the conversation. A caller
 * that sends only what is new cannot do so itself, and they would block each later message. One that is sent again
 * comes back.
 */
export async function withdrawalOf(writer: SessionWriter, transcript: Transcript): Promise<NewEvent<EventType>[]> {
  const seqs = await refusedMessages(writer, transcript);
  if (seqs.length === 0) return [];
  const first = Math.min(...seqs);
  const reason = "It covers a message that was refused.";
  const isCovered = first <= (transcript.view.checkpoint?.throughSeq ?? 0);
  const reverts = isCovered ? await checkpointReverts(writer, ({ throughSeq }) => throughSeq >= first, reason) : [];
  const removed = seqs.map((seq): [number, number] => [seq, seq]);
  return [...reverts, { type: "context.revised", payload: { removed } }];
}

async function refusedMessages({ log }: SessionWriter, { view, requests }: Transcript): Promise<number[]> {
  const { rejected, withdrawals = 0 } = requests;
  if (!rejected) return [];
  const all = [...(view.checkpoint?.kept ?? []), ...view.items];
  const at = all.findLastIndex(({ kind }) => kind === "step");
  const step = all[at];
  // A message that a checkpoint keeps may have an answer that the checkpoint has summarised, so this goes by seq.
  const isUnanswered = (item: Item): boolean => item.seq > (requests.answeredSeq ?? 0);
  const unanswered = [...(step ? resultsOf(step) : []), ...all.slice(at + 1)].filter(
    (item) => item.seq < rejected.seq && isUnanswered(item) && !view.pins.includes(item.seq),
  );
  const own: Item[] = [];
  for (const item of unanswered) if ((await log.event(item.seq))?.actor === CALLER) own.push(item);
  const seqsOf = (items: Item[]): number[] => items.map(({ seq }) => seq).sort((a, b) => a - b);
  // A tool's result tells of an effect, so it stays unless it may be the cause.
  if (rejected.for === "parameter") return seqsOf(own.filter(({ kind }) => kind !== "result"));
  return seqsOf(own.length > 0 && withdrawals < MAX_OWN_WITHDRAWALS ? own : unanswered);
}
