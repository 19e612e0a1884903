import { callsOf, spokenText } from "@runledger/events";
import { type Item, lastSeqOf, type Step } from "@runledger/projections";
import { argumentTexts } from "../arguments.ts";
import { historyRef } from "../read/refs.ts";
import { preview } from "../text.ts";

/** No budget has room for more lines than this. */
const MAX_STEPS = 1000;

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
    const values = argumentTexts(call).slice(0, 2);
    const outcome = typeof slot === "object" ? slot.outcome : "no result";
    return `called ${[call.name, ...values.map((value) => preview(value, 100))].join(" ")} (${outcome})`;
  });
  return `${historyRef(step.seq, lastSeqOf(step))} ${[...(said ? [`said "${said}"`] : []), ...calls].join("; ")}`;
}
