// What an unfitted request said is in its body and in no message, so an export makes messages of it.
import type { Conversation } from "@runledger/conversation";
import { eventAt } from "@runledger/engine";
import {
  type EventOf,
  type EventType,
  interpret,
  isMessageType,
  MESSAGE_TYPES,
  type RuntimeEvent,
} from "@runledger/events";
import { inRanges } from "@runledger/projections";
import type { Message } from "@runledger/runtime";
import type { Omissions } from "../../outcome.ts";
import { heardOf } from "./heard.ts";
import { Merger, type Withheld } from "./merger.ts";

export type Merged = Pick<Merger, "messages" | "settings" | "blobs">;

/** `listed` are the conversation's messages. `owners` are the sessions above it, if it is a thread. */
export async function withUnfitted(
  conversation: Conversation,
  owners: readonly Conversation[],
  listed: Message[],
  head: number,
  omissions: Omissions,
): Promise<Merged> {
  const { log, outline } = conversation;
  const rangesOf = (kind: string): [number, number][] =>
    outline.standing.removals.flatMap((each) => (each.kind === kind ? [each.range] : []));
  const [rewound, excluded] = [rangesOf("rewound"), rangesOf("excluded")];
  const { requests, last } = await unfittedIn(conversation, head);
  if (requests.size === 0) return { messages: listed, settings: new Map(), blobs: new Map() };

  const seqs = new Set(listed.map(({ seq }) => seq));
  const inserted = new Set(seqs);
  const others: RuntimeEvent[] = [...requests.values()].flatMap((erased) => erased ?? []);
  let isLastOpen = true;
  for await (const event of eventsIn(log, { to: head, types: [...MESSAGE_TYPES, "session.configured"] })) {
    inserted.delete(event.seq);
    if (isMessageType(event.type) && event.seq > last) isLastOpen = false;
    // The same words after a rewind are a new message. An answer still shows where a client's history stands.
    const isAnswer = event.type === "model.responded" && event.payload.purpose !== "summary";
    const matters = isAnswer || event.type === "session.configured" || event.erased || inRanges(excluded, event.seq);
    if (matters && !seqs.has(event.seq)) others.push(event);
  }
  others.sort((a, b) => b.seq - a.seq);

  const results = [...listed, ...others].filter((event) => event.type === "tool.finished");
  const merger = new Merger(await withheldIn(conversation, owners), results, omissions);
  const addRequest = async (seq = 0): Promise<void> => {
    // Bodies are read one at a time, since each may hold the whole history.
    const request = requests.delete(seq) && !inRanges(rewound, seq) ? await eventAt(log, seq) : undefined;
    if (request?.type === "model.requested") merger.addRequest(request);
  };
  const add = async (event: RuntimeEvent, isListed: boolean): Promise<void> => {
    if (event.type === "model.requested") return addRequest(event.seq);
    if (event.type === "session.configured") {
      if (event.payload.system !== undefined) merger.setPrompt(event.payload.system);
      return;
    }
    // A request is taken with its answer, so one that failed and was sent again is there once.
    if (event.type === "model.responded") await addRequest(event.payload.request);
    merger.addMessage(event as Message, isListed);
  };
  const addOthersBefore = async (seq: number): Promise<void> => {
    while ((others.at(-1)?.seq ?? Infinity) < seq) await add(others.pop() as RuntimeEvent, false);
  };
  for (const message of listed) {
    if (!inserted.has(message.seq)) await addOthersBefore(message.seq);
    await add(message, true);
  }
  await addOthersBefore(Infinity);
  if (isLastOpen) await addRequest(last);
  return merger;
}

/** The seqs of the unfitted requests, each with its event if that is erased, and the seq of the last one. */
async function unfittedIn(
  { log }: Conversation,
  to: number,
): Promise<{ requests: Map<number, RuntimeEvent | undefined>; last: number }> {
  const requests = new Map<number, RuntimeEvent | undefined>();
  let last = 0;
  for await (const event of eventsIn(log, { to, types: ["model.requested"] })) {
    if (event.type !== "model.requested" || !event.payload.unfitted) continue;
    requests.set(event.seq, event.erased ? event : undefined);
    last = event.seq;
  }
  return { requests, last };
}

async function* eventsIn(
  log: Conversation["log"],
  range: { to?: number; types: EventType[] },
): AsyncGenerator<RuntimeEvent> {
  for await (const raw of log.read(range)) {
    const event = interpret(raw, log.name);
    if (event) yield event;
  }
}

async function withheldIn(own: Conversation, owners: readonly Conversation[]): Promise<Withheld> {
  const keys = new Set<string>();
  // A request that came after an erasure was stored without the text, so only the times of the last ones matter.
  const erasedAt = { prompt: -Infinity, message: -Infinity };
  for (const { log, outline } of [own, ...owners]) {
    for (const { kind, range } of outline.standing.removals) {
      const event = kind === "excluded" ? await eventAt(log, range[0]) : undefined;
      const key = event && isMessageType(event.type) && heardOf(event as Message, true).key;
      if (key) keys.add(key);
    }
    for await (const event of eventsIn(log, { types: ["payload.erased"] })) {
      const target = event.type === "payload.erased" ? await eventAt(log, event.payload.seq) : undefined;
      if (!target) continue;
      if (target.type === "session.configured") erasedAt.prompt = Math.max(erasedAt.prompt, event.time);
      // A session's own messages are known by their places, but their last wordings are not.
      if (target.type === "message.revised" || (log !== own.log && isMessageType(target.type)))
        erasedAt.message = Math.max(erasedAt.message, event.time);
    }
  }
  const isBefore = (time: number) => (request: EventOf<"model.requested">) => request.time <= time;
  return { keys, hasPrompt: isBefore(erasedAt.prompt), hasMessage: isBefore(erasedAt.message) };
}
