import { type EventOf, interpret, MESSAGE_TYPES } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";

/** An event that is a message of the conversation: the user's, the system's, an answer or a tool's result. */
export type Message = EventOf<(typeof MESSAGE_TYPES)[number]>;

/** The conversation as it was recorded, without summaries and without what stands rewound or excluded. */
export async function* messagesOf(log: SessionLog): AsyncGenerator<Message, void> {
  const { seq: to } = await log.head();
  const gaps = await gapsOf(log, to);
  const goneSteps = new Set<string>();
  for await (const { payloadBytes: _, ...raw } of log.read({ to, types: MESSAGE_TYPES })) {
    const event = interpret(raw, log.name) as Message | undefined;
    if (!event || (event.type === "model.responded" && event.payload.purpose === "summary")) continue;
    while ((gaps.at(-1)?.to ?? Infinity) < event.seq) gaps.pop();
    if ((gaps.at(-1)?.from ?? Infinity) <= event.seq) {
      if (event.type === "model.responded") goneSteps.add(event.id);
    } else if (event.type !== "tool.finished" || !goneSteps.has(event.payload.call?.eventId ?? "")) yield event;
  }
}

/** The ranges of seqs that have been taken out and not put back, the one that starts first at the end. */
async function gapsOf(log: SessionLog, to: number): Promise<{ from: number; to: number }[]> {
  const gaps = new Map<number, { from: number; to: number }>();
  for await (const raw of log.read({ to, types: ["context.rewound", "context.excluded", "context.reverted"] })) {
    const event = interpret(raw, log.name);
    if (event?.type === "context.rewound") gaps.set(event.seq, { from: event.payload.toSeq + 1, to: event.seq });
    else if (event?.type === "context.reverted") gaps.delete(event.payload.seq);
    else if (event?.type === "context.excluded" && event.payload.seq < event.seq)
      gaps.set(event.seq, { from: event.payload.seq, to: event.payload.seq });
  }
  return [...gaps.values()].sort((a, b) => b.from - a.from);
}
