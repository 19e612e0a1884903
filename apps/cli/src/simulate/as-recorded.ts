import type { RuntimeEvent } from "@runledger/events";
import { Bill } from "./bill.ts";
import { Prompts } from "./prompts.ts";
import type { Recording } from "./replay.ts";
import { ScratchSession } from "./scratch.ts";
import { isAnswer } from "./script.ts";
import { tokensOf } from "./sizes.ts";

/** What the price model makes of the input of a session as it ran, with its own prunes and compactions. */
export async function costAsRecorded({ events, sizes, tariff }: Recording): Promise<number> {
  const [session, prompts, bill] = [new ScratchSession(), new Prompts(sizes), new Bill(tariff.prices)];
  for (const event of events) {
    const inputTokens = countOf(event);
    if (inputTokens) {
      const { view } = await session.transcript();
      const { checkpoint } = view;
      if (checkpoint && !prompts.added.has(checkpoint.id)) {
        // A log does not show all that its harness put in the place of the history, so the next count gives its size.
        const rest = prompts.of({ ...view, checkpoint: undefined, items: [...checkpoint.kept, ...view.items] });
        prompts.added.set(checkpoint.id, { tokens: Math.max(0, inputTokens - tokensOf(rest)), terms: [] });
      }
      bill.request(prompts.of(view), tariff.expiries.get(event.id));
    }
    await session.replay(event);
  }
  return bill.totals.cost;
}

function countOf(event: RuntimeEvent): number | undefined {
  return isAnswer(event) ? event.payload.usage?.inputTokens : undefined;
}
