// Which of a session's events make up each message of a chat.
import { between, type Placed, placedMessages, readBack } from "@runledger/agent";
import { readToolName } from "@runledger/context";
import { defaultMessageId, eventAt, idempotencyKeyOf, type SessionReader } from "@runledger/engine";
import { type CallRef, callsOf, type EventOf, type Json, partsOf, UI_EVENT } from "@runledger/events";
import { objectOf } from "@runledger/formats";
import { eventsIn } from "@runledger/ledger";
import type { UIMessageLike } from "./ui-types.ts";

/** A message of the chat: one input, or all the steps of an answer. */
export interface Turn {
  id: string;
  role: UIMessageLike["role"];
  steps: [Placed, ...Placed[]];
}

/** What has come of a call. */
export interface CallFacts {
  result?: Placed & { message: EventOf<"tool.finished"> };
  isAsked?: boolean;
  decision?: EventOf<"approval.resolved">["payload"];
  isStarted?: boolean;
  /** The text of the input that approval was asked for, if the tool's schema had changed the model's. */
  parsedInput?: string;
}

export interface Page {
  turns: Turn[];
  hasEarlier: boolean;
  /** The id of the conversation's last answer, unless a message has followed it. */
  openStep: string | undefined;
  factsOf(call: CallRef): CallFacts;
  /** The name of the calls in an answer that the ledger has answered itself, by that answer's id. */
  readTools: Map<string, string | undefined>;
  /** What `saveUIMessages` has stored, by the id of the event that it is for. */
  saved: Map<string, Json | undefined>;
  /** The ids of the events that are erased. A page that is still open may hold their words. */
  erased: Set<string>;
}

/** The turns `from` a place on, or the `last` few, as the conversation stood at the seq `at`. */
export interface PageQuery {
  from?: number;
  last?: number;
  before?: number;
  at: number;
}

const FACT_TYPES = ["approval.requested", "approval.resolved", "tool.started", "custom"] as const;

export async function readPage(reader: SessionReader, { from = 1, last, ...end }: PageQuery): Promise<Page> {
  const { log } = reader;
  // One turn more shows that the first of the page is whole.
  const read =
    last === undefined
      ? await all(between(log, from, end))
      : await readBack(log, end, (messages) => turnsOf(messages).length > last);
  const found = turnsOf(read);
  const turns = last === undefined ? found : found.slice(-last);
  const steps = turns.flatMap((turn) => turn.steps);

  const facts = new Map<string, CallFacts>();
  const factsOf = (call: CallRef): CallFacts => {
    const key = idempotencyKeyOf(call);
    facts.set(key, facts.get(key) ?? {});
    return facts.get(key) as CallFacts;
  };
  const takeResults = (messages: readonly Placed[]): void => {
    for (const { message, ...rest } of messages)
      if (message.type === "tool.finished" && message.payload.call)
        factsOf(message.payload.call).result = { ...rest, message };
  };
  takeResults(read);
  const isUnsettled = (call: CallRef): boolean =>
    (factsOf(call).result?.message.payload.outcome ?? "unknown") === "unknown";
  if (end.before !== undefined && steps.flatMap(callsIn).some(isUnsettled))
    takeResults(await all(placedMessages(log, { from: steps[0]?.place ?? 1, to: end.at, at: end.at })));

  const saved: Page["saved"] = new Map();
  for await (const event of eventsIn(log, { from: steps[0]?.place ?? end.at, to: end.at, types: FACT_TYPES })) {
    if (event.type === "approval.requested")
      Object.assign(factsOf(event.payload.call), { isAsked: true, decision: undefined });
    else if (event.type === "approval.resolved") factsOf(event.payload.call).decision = event.payload;
    else if (event.type === "tool.started") factsOf(event.payload.call).isStarted = true;
    else if (event.type === "custom" && event.payload.name === UI_EVENT && event.causedBy) {
      const { index, input } = objectOf(objectOf(event.payload.data).parsed);
      if (typeof input === "string") factsOf({ eventId: event.causedBy, index: Number(index) }).parsedInput = input;
      else saved.set(event.causedBy, event.payload.data);
    }
  }

  const readTools: Page["readTools"] = new Map();
  for (const step of steps)
    if (callsIn(step).length > 0) readTools.set(step.message.id, await readToolOf(reader, step));
  const latest = end.before === undefined ? steps.at(-1)?.message : undefined;
  const isOpen = latest?.type === "model.responded" && !["aborted", "error"].includes(latest.payload.stopReason ?? "");
  const erased = new Set(read.flatMap(({ message }) => (message.erased ? message.id : [])));
  return {
    erased,
    turns,
    hasEarlier: found.length > turns.length,
    openStep: isOpen ? latest.id : undefined,
    factsOf,
    readTools,
    saved,
  };
}

async function all(messages: AsyncIterable<Placed>): Promise<Placed[]> {
  const list: Placed[] = [];
  for await (const each of messages) list.push(each);
  return list;
}

/** An answer's calls. Where a caller has dropped some, the rest keep the indexes that they were recorded with. */
export function callsIn({ message, revised }: Placed): CallRef[] {
  if (message.type !== "model.responded") return [];
  return callsOf(message.payload.content).map((_, at) => ({
    eventId: message.id,
    index: revised?.payload.calls?.[at] ?? at,
  }));
}

/** Instructions, and what a harness has added, are not for the person who chats, unless their page sent them. */
function isShown({ message: { type, payload } }: Placed): boolean {
  if (type === "tool.finished") return false;
  if (type === "model.responded") return partsOf(payload.content).length > 0;
  return payload.messageId !== undefined || (type === "user.message" && payload.origin !== "injected");
}

function turnsOf(messages: readonly Placed[]): Turn[] {
  const turns: (Omit<Turn, "id"> & { id?: string })[] = [];
  for (const each of messages.filter(isShown)) {
    const { type, payload } = each.message;
    const id = "messageId" in payload ? payload.messageId : undefined;
    const role = type === "model.responded" ? "assistant" : type === "user.message" ? "user" : "system";
    const turn = turns.at(-1);
    // An unfinished answer that is asked for again goes on under the new id, and the page shows it as one message.
    const isResumed = turn !== undefined && !each.message.imported && callsIn(turn.steps.at(-1) as Placed).length > 0;
    if (role === "assistant" && turn?.role === role && (isResumed || (id ?? turn.id) === (turn.id ?? id))) {
      turn.steps.push(each);
      turn.id = id ?? turn.id;
    } else turns.push({ id, role, steps: [each] });
  }
  return turns.map((turn) => ({ ...turn, id: turn.id ?? defaultMessageId(turn.steps[0].message.seq) }));
}

async function readToolOf(reader: SessionReader, { message }: Placed): Promise<string | undefined> {
  const request = await eventAt(reader.log, message.type === "model.responded" ? message.payload.request : undefined);
  if (request?.type !== "model.requested" || request.payload.unfitted) return undefined;
  return request.payload.caller
    ? request.payload.caller.readTool
    : readToolName((await reader.transcript()).view.config);
}
