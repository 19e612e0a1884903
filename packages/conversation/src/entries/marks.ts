import type { EventOf, Payload } from "@runledger/events";
import type { Standing } from "@runledger/projections";
import type { Block, Flag } from "../schemas.ts";
import { counted, lineOf, number } from "../words.ts";
import { type Draft, textBlock } from "./blocks.ts";
import { ERASED } from "./calls.ts";

type MarkEvent = EventOf<
  | "context.pruned"
  | "context.compacted"
  | "context.pinned"
  | "context.excluded"
  | "context.rewound"
  | "context.revised"
  | "context.reverted"
  | "payload.erased"
  | "model.failed"
>;

/** A place where the context was edited, or a request failed. */
export function markDraft(event: MarkEvent, { undone, lapsed }: Standing): Draft {
  const { text, ...mark } = describe(event);
  const lapse = lapsed.get(event.seq);
  const flags: Flag[] = event.erased ? [ERASED] : [];
  if (undone.has(event.seq)) flags.push({ text: "undone" });
  else if (lapse === "unverified") flags.push({ text: "does not match its source", tone: "bad" });
  else if (lapse && !event.erased) flags.push({ text: "no longer applies" });
  const draft: Draft = { kind: event.type === "model.failed" ? "failure" : "mark", ...mark, flags };
  if (!text || event.erased) return draft;
  const blocks = (): Block[] => [textBlock(event.seq, "prose", text)];
  return { summary: lineOf(text), ...draft, folded: true, blocks };
}

function describe({
  type,
  payload,
}: MarkEvent): Pick<Draft, "title" | "summary" | "note" | "target"> & { text?: string } {
  switch (type) {
    case "context.pruned": {
      const { items } = payload;
      return {
        title: `Pruned ${counted(items.length, "item")} from the context`,
        summary: [...new Set(items.map(({ reason }) => reason))].join(", "),
        note: shrinkage(payload),
        target: items[0]?.seq,
        text: items.map(({ seq, reason }) => `#${seq} ${reason}`).join("\n"),
      };
    }
    case "context.compacted":
      return {
        title: `Checkpoint: a summary replaced #${payload.fromSeq} to #${payload.throughSeq}`,
        note: shrinkage(payload),
        target: payload.summarySeq,
        text: checkpointText(payload),
      };
    case "context.pinned":
      return { title: "Pinned a message", target: payload.seq, text: payload.reason };
    case "context.excluded":
      return { title: "Excluded a message", target: payload.seq, text: payload.reason };
    case "context.rewound":
      return { title: "Rewound to an earlier point", target: payload.toSeq, text: payload.reason };
    case "context.reverted":
      return { title: "Undid an edit of the context", target: payload.seq, text: payload.reason };
    case "context.revised": {
      const spans = (ranges: [number, number][]): string =>
        ranges.map(([from, to]) => (from === to ? `#${from}` : `#${from} to #${to}`)).join(", ");
      const lines = Object.entries(payload).map(([how, ranges]) => `${how} ${spans(ranges)}`);
      return { title: "The caller changed its history", text: lines.join("\n") };
    }
    case "payload.erased": {
      const derived = payload.derived?.length;
      const note = derived ? `with ${counted(derived, "event")} made from it` : undefined;
      return { title: "Erased an event", note, target: payload.seq, text: payload.reason };
    }
    case "model.failed": {
      const what = payload.purpose === "summary" ? "A request for a summary" : "The request";
      return { title: `${what} failed: ${payload.kind}`, text: payload.message };
    }
  }
}

function checkpointText({ summary, steps = [], state }: Payload<"context.compacted">): string {
  const text = [summary, ...steps].filter(Boolean).join("\n");
  return text || (state ? "Only the provider can read this summary." : "");
}

function shrinkage({ tokensBefore, tokensAfter }: { tokensBefore?: number; tokensAfter?: number }): string | undefined {
  if (tokensBefore === undefined || tokensAfter === undefined) return undefined;
  return `${number(tokensBefore)} → ${number(tokensAfter)} tokens`;
}
