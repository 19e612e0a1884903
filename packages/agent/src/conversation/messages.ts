import { type EventOf, interpret, MESSAGE_TYPES, type SeqRanges } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import { inRanges, joinRanges, withoutRanges } from "@runledger/projections";

/** An event that is a message of the conversation: the user's, the system's, an answer or a tool's result. */
export type Message = EventOf<(typeof MESSAGE_TYPES)[number]>;

type Revised = EventOf<"message.revised">;

/** What has happened to a session's messages since they were recorded. */
interface Edits {
  /** The seqs that a rewind has taken, and those of the messages that are excluded or deleted. */
  rewound: SeqRanges;
  gone: SeqRanges;
  /** A caller's wording of each message that it has changed, by that message's seq. */
  replaced: Map<number, Revised>;
  /** The messages that it has put in between others, in the order in which they were recorded. */
  inserted: Revised[];
}

const TYPES = {
  user: "user.message",
  system: "system.message",
  assistant: "model.responded",
  tool: "tool.finished",
} as const;

/** The conversation as its caller last had it, without summaries and without what stands rewound, excluded or deleted. */
export async function* messagesOf(log: SessionLog): AsyncGenerator<Message, void> {
  const { seq: to } = await log.head();
  const { rewound, gone, replaced, inserted } = await editsOf(log, to);
  const beside = new Map<number | undefined, Revised[]>();
  for (const each of inserted) {
    const anchor = each.payload.before ?? each.payload.answers?.[0];
    beside.set(anchor, [...(beside.get(anchor) ?? []), each]);
  }
  const goneSteps = new Set<string>();
  function* inPlace(message: Message, place: number): Generator<Message, void> {
    const near = beside.get(message.seq) ?? [];
    for (const each of near) if (each.payload.before) yield* inPlace(asMessage(each), place);
    const stepId = message.type === "tool.finished" ? message.payload.call?.eventId : undefined;
    if (inRanges(rewound, place) || inRanges(gone, message.seq) || goneSteps.has(stepId ?? ""))
      goneSteps.add(message.id);
    else yield reworded(message, replaced.get(message.seq));
    for (const each of near) if (each.payload.answers) yield* inPlace(asMessage(each, message.id), place);
  }
  for await (const { payloadBytes: _, ...raw } of log.read({ to, types: MESSAGE_TYPES })) {
    const event = interpret(raw, log.name) as Message | undefined;
    if (event && !(event.type === "model.responded" && event.payload.purpose === "summary"))
      yield* inPlace(event, event.seq);
  }
}

function reworded(message: Message, revised: Revised | undefined): Message {
  if (!revised) return message;
  const { content, native } = revised.payload;
  return { ...message, payload: { ...message.payload, content, native } } as Message;
}

function asMessage({ payload, ...envelope }: Revised, stepId?: string): Message {
  const { role, content, native, name, outcome = "ok", answers } = payload;
  const call = stepId !== undefined && answers ? { eventId: stepId, index: answers[1] } : null;
  return {
    ...envelope,
    type: TYPES[role],
    payload: { content, native, ...(role === "tool" && { call, name, outcome }) },
  } as Message;
}

async function editsOf(log: SessionLog, to: number): Promise<Edits> {
  const undoable = new Map<number, { list: "rewound" | "gone"; range: [number, number] }>();
  const edits: Edits = { rewound: [], gone: [], replaced: new Map(), inserted: [] };
  const types = [
    "context.rewound",
    "context.excluded",
    "context.reverted",
    "context.revised",
    "message.revised",
  ] as const;
  for await (const { payloadBytes: _, ...raw } of log.read({ to, types })) {
    const event = interpret(raw, log.name);
    if (event?.type === "context.rewound")
      undoable.set(event.seq, { list: "rewound", range: [event.payload.toSeq + 1, event.seq] });
    else if (event?.type === "context.reverted") undoable.delete(event.payload.seq);
    else if (event?.type === "context.excluded" && event.payload.seq < event.seq)
      undoable.set(event.seq, { list: "gone", range: [event.payload.seq, event.payload.seq] });
    else if (event?.type === "message.revised") {
      if (event.payload.replaces) edits.replaced.set(event.payload.replaces, event);
      else edits.inserted.push(event);
    } else if (event?.type === "context.revised") {
      const { removed, restored, reverted } = event.payload;
      edits.gone = withoutRanges(joinRanges(edits.gone, removed), restored);
      for (const seq of reverted ? edits.replaced.keys() : []) if (inRanges(reverted, seq)) edits.replaced.delete(seq);
    }
  }
  const standing = (name: "rewound" | "gone"): SeqRanges =>
    [...undoable.values()].flatMap(({ list, range }) => (list === name ? [range] : []));
  return { ...edits, rewound: joinRanges(standing("rewound")), gone: joinRanges(edits.gone, standing("gone")) };
}
