import { callsOf, closingQuote, spokenText } from "@runledger/events";
import { type Item, lastSeqOf, type Step } from "@runledger/projections";
import { historyRef } from "../read/refs.ts";
import { preview } from "../text.ts";

/** No budget has room for more lines than this. */
const MAX_STEPS = 1000;
const [MAX_LENGTH, MAX_STRING_LENGTH] = [240, 100];

/** A line for each step that called a tool, with its ref. They speak of the agent, so that it takes none as its own. */
export function stepLines(covered: readonly Item[]): string[] {
  return covered
    .filter((item): item is Step => item.kind === "step" && item.slots.length > 0)
    .slice(-MAX_STEPS)
    .map(lineOf);
}

function lineOf(step: Step): string {
  const said = preview(spokenText(step.content), 120);
  const calls = callsOf(step.content).map((call, index) => {
    const slot = step.slots[index];
    const outcome = typeof slot === "object" ? slot.outcome : "no result";
    return `called ${call.name} ${shortArguments(call.arguments)} (${outcome})`;
  });
  return `${historyRef(step.seq, lastSeqOf(step))} ${[...(said ? [`said "${said}"`] : []), ...calls].join("; ")}`;
}

/** The arguments as they were written, with each long string cut. Numbers keep their digits. */
function shortArguments(written: string): string {
  let short = "";
  let done = 0;
  for (
    let start = written.indexOf('"');
    start !== -1 && short.length < MAX_LENGTH;
    start = written.indexOf('"', done)
  ) {
    const end = closingQuote(written, start);
    short += `${written.slice(done, start)}"${preview(written.slice(start + 1, end), MAX_STRING_LENGTH)}"`;
    done = end + 1;
  }
  return preview(short + written.slice(done), MAX_LENGTH);
}
