import { callsOf, type RuntimeEvent } from "@runledger/events";
import { argumentsOf } from "./entries/arguments.ts";

/** Whether an answer calls a tool to change a file that has this text in its path, in any case. */
export function changesFile(event: RuntimeEvent | undefined, text: string): boolean {
  if (event?.type !== "model.responded") return false;
  return callsOf(event.payload.content)
    .flatMap((call) => argumentsOf(call.name, call.arguments).edits)
    .some(({ path }) => path.toLowerCase().includes(text.toLowerCase()));
}
