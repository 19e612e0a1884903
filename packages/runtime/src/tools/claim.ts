import { type CallRef, quote, RunledgerError } from "@runledger/events";
import type { Journal } from "../journal/journal.ts";
import { Conversation, type RecordedCall } from "../sync/conversation.ts";
import { argumentsPrint } from "../sync/prints.ts";

/** What a framework knows of the call that it is about to run. */
export interface CallQuery {
  name: string;
  /** The provider's id of the call. */
  id?: string;
  input?: unknown;
}

/**
 * The recorded call that a framework means. Of several that look alike in one step, each claim gets the next, so that
 * deliberate repeats all run.
 */
export function claimCall({ engine, log, live }: Journal, { name, id, input }: CallQuery): Promise<CallRef> {
  return live.deciding.run(async () => {
    live.conversation ??= new Conversation();
    const { conversation, claimed } = live;
    await conversation.catchUp(log);
    const named = (call: RecordedCall): boolean => call.name === name;
    const byId = (call: RecordedCall): boolean => named(call) && id !== undefined && call.id === id;
    const step =
      conversation.turns.findLast(({ calls }) => calls.some(byId)) ??
      conversation.turns.findLast(({ role }) => role === "assistant");
    const all = step?.calls.filter(step.calls.some(byId) ? byId : named) ?? [];
    const written = JSON.stringify(input) ?? "";
    const prints = [written, engine.redactor.arguments({ arguments: written })].map(argumentsPrint);
    const same = all.filter((call) => prints.includes(call.argumentsPrint));
    // A schema may have changed the input, so it only chooses among calls where it matches some.
    const alike = same.length > 0 ? same : all;
    const isFree = (call: RecordedCall): boolean => !claimed.has(call);
    // An id that the model did not give is more likely that of a call the ledger lacks, which must not get another's result.
    const isStranger = id !== undefined && all.every((each) => each.id !== undefined && each.id !== id);
    const call = isStranger ? same.find(isFree) : (alike.find(isFree) ?? alike.at(-1));
    if (!call) {
      throw new RunledgerError(
        "call_not_open",
        `The model of session ${quote(log.name)} has made no such call of ${quote(name)}. Wrap the model with the same session as its tools.`,
      );
    }
    claimed.add(call);
    return { eventId: call.eventId, index: call.index };
  });
}
