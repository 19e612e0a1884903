import type { Summariser } from "@runledger/agent";
import type { NewEvent, PolicySettings, Prices } from "@runledger/events";
import { capabilitiesOf } from "@runledger/formats";
import type { Receipt } from "@runledger/ledger";
import { withScratch } from "@runledger/runtime/in-memory";
import { Bill, BYTES_PER_TOKEN, type Totals } from "./bill.ts";
import type { Line, Script } from "./script.ts";

export interface Conditions {
  window: number;
  prices: Prices;
  /** Whether time passes as the transcript recorded it. Otherwise none does, and the cache never expires. */
  pauses: boolean;
}

const SUMMARY_TOKENS = 1500;
/** For a transcript that does not record its system prompt and tools. */
const SYSTEM_TOKENS = 3000;
const CACHE_LIFETIME_MS = 5 * 60_000;
const START_MS = Date.UTC(2000, 0);

/** Text of that size which holds nothing that an agent could use. */
function filler(tokens: number): string {
  return "notes ".repeat(Math.floor((tokens * BYTES_PER_TOKEN) / "notes ".length));
}

/** Replays the script in a real session under `policy`, and adds the cost of its requests to `totals`. */
export function replay(script: Script, policy: PolicySettings, conditions: Conditions, totals: Totals): Promise<void> {
  const { lines, dialect, model } = script;
  const { window, prices, pauses } = conditions;
  const { cacheLifetimeMs = CACHE_LIFETIME_MS } = capabilitiesOf(dialect, model);
  const bill = new Bill(totals, prices);
  const summariser: Summariser = ({ instructions, text, maxTokens }) => {
    const summary = filler(Math.min(SUMMARY_TOKENS, maxTokens));
    bill.summary(instructions + text, summary);
    return summary;
  };
  let [now, askedAt] = [START_MS, START_MS];

  return withScratch(
    async (ledger) => {
      const settings = { window, model, system: filler(SYSTEM_TOKENS), policy: { ...policy, prices } };
      const session = await ledger.session("replay", { ...settings, summariser });
      const places = new Places();
      for (const line of lines) {
        let event = places.moved(line.event);
        // Some transcripts' times go backwards.
        if (pauses) now = Math.max(now, line.time ?? now);
        if (event?.type === "model.responded") {
          const { body, actions } = await session.context(dialect, { hideCredentials: true });
          const inputTokens = bill.request(body, line.used, now - askedAt > cacheLifetimeMs);
          totals.summaries += actions.filter(({ type }) => type === "compact").length;
          event = { ...event, payload: { ...event.payload, usage: { inputTokens, outputTokens: 0 } } };
          askedAt = now;
        }
        if (event) places.add(line, (await session.append([event])).events[0]);
      }
    },
    () => now,
  );
}

/** Maps the script's seqs and ids to the replay's, which differ because the replay adds prunes and checkpoints. */
class Places {
  readonly #seqs = new Map<number, number>();
  readonly #ids = new Map<string, string>();

  add({ seq, id }: Line, receipt: Receipt | undefined): void {
    if (!receipt) return;
    this.#seqs.set(seq, receipt.seq);
    this.#ids.set(id, receipt.id);
  }

  /** The event with its references mapped, or `undefined` if it refers to an event that was left out. */
  moved(event: NewEvent): NewEvent | undefined {
    switch (event.type) {
      case "tool.finished": {
        const { call } = event.payload;
        const eventId = call && this.#ids.get(call.eventId);
        return { ...event, payload: { ...event.payload, call: call && eventId ? { ...call, eventId } : null } };
      }
      case "context.rewound": {
        const [, toSeq = 1] = [...this.#seqs].findLast(([seq]) => seq <= event.payload.toSeq) ?? [];
        return { ...event, payload: { toSeq } };
      }
      case "context.pinned":
      case "context.excluded":
      case "context.reverted": {
        const seq = this.#seqs.get(event.payload.seq);
        return seq === undefined ? undefined : { ...event, payload: { seq } };
      }
      default:
        return event;
    }
  }
}
