// Tells a client's own compaction from other changes to its history.
import { callsOf, spokenText } from "@runledger/events";
import { speaksOfSummary } from "@runledger/formats";
import { type View, wordsOf } from "@runledger/projections";
import type { Aligner, Pair } from "./align.ts";
import type { SentMessage, SentRequest } from "./request.ts";

const MIN_QUOTE_LENGTH = 12;
const MAX_QUOTE_LENGTH = 80;

/** If the conversation's last answer is a requested summary, gives a line of it, escaped as in JSON, to search requests for. */
export function summaryQuote({ items, config }: View): string | undefined {
  const at = items.findLastIndex(({ kind }) => kind === "step");
  const answer = items[at];
  if (!answer || callsOf(answer.content).length > 0) return undefined;
  const asked = items.slice(Math.max(0, at - 2), at).filter(({ kind }) => kind === "user");
  const prompt = config.tools?.length ? "" : config.system;
  if (!speaksOfSummary(JSON.stringify([prompt, asked.map(({ content }) => content)]))) return undefined;
  // A client may keep only part of the answer, without its tags. The summary comes after any notes.
  const said =
    wordsOf(answer.content) === ""
      ? JSON.stringify(answer.content).split('"')
      : spokenText(answer.content).split(/\n|<\/?\w+>/);
  const lines = said.map((line) => line.trim()).filter(({ length }) => length >= MIN_QUOTE_LENGTH);
  const line = lines
    .slice(-Math.ceil(lines.length / 2))
    .reduce((longest, each) => (each.length > longest.length ? each : longest), "");
  return line === ""
    ? undefined
    : JSON.stringify(line.slice(0, MAX_QUOTE_LENGTH).toWellFormed()).slice(1, -1).replace("\ufffd", "");
}

/** Whether the end of a request asks for a summary. Clients trim and add to their history for that. */
export function asksForSummary({ units }: SentRequest): boolean {
  const last = units.findLast(({ messages }) => messages.some(({ role }) => role === "user"));
  return last !== undefined && speaksOfSummary(last.text) && /conversation|compaction_trigger/.test(last.text);
}

/** Finds the client's summary in a request that has dropped earlier answers. `quotes` gives lines of recent summaries. */
export async function findSummary(
  aligner: Aligner,
  matches: readonly Pair[],
  quotes: () => Promise<string[]>,
): Promise<SentMessage | undefined> {
  const { sent, known } = aligner;
  const first = known.findIndex((turn) => turn.role === "assistant" && !turn.omitted && !aligner.isHidden(turn));
  if (first === -1 || matches.some(([, at]) => at === first)) return undefined;
  const matched = new Set(matches.map(([at]) => at));
  const said = await quotes();
  const kept = matches.find(([at]) => sent[at]?.message.role === "assistant")?.[0] ?? -1;
  const textOf = ({ source }: SentMessage): string => source?.unit.text ?? "";
  // A provider's compaction item comes back as the answer that it was.
  const fresh = sent.flatMap(({ message }, at) => (!matched.has(at) || message.compacts ? [{ message, at }] : []));
  const quoting = fresh.find(({ message }) => said.some((quote) => textOf(message).includes(quote)));
  // Instructions and tools speak of summaries too, so they are the last to be taken for one.
  const likely = fresh.filter(
    ({ message, at }) => at < kept && message.role !== "tool" && speaksOfSummary(textOf(message)),
  );
  return (quoting ?? likely.find(({ message }) => !message.instructs) ?? likely[0])?.message;
}
