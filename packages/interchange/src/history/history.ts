import { readToolDefinition } from "@runledger/context";
import { type Conversation, Conversations } from "@runledger/conversation";
import { eventAt, sessionOf } from "@runledger/engine";
import { type ContentPart, callsOf, mediaOf, type RuntimeEvent, type ToolDefinition } from "@runledger/events";
import { memoize } from "@runledger/projections";
import type { Ledger, Message } from "@runledger/runtime";
import type { Omissions } from "../outcome.ts";
import { promptOf } from "./erased-notes.ts";
import { Facts } from "./facts.ts";
import { TurnList } from "./turn-list.ts";
import type { Turn } from "./turns.ts";
import { withUnfitted } from "./unfitted/read.ts";

/** A session's whole conversation, whatever was pruned or summarised. Nothing erased, excluded or rewound is in it. */
export interface History {
  turns: Turn[];
  /** The latest system prompt. */
  system: ContentPart[];
  /** The latest tools, and earlier ones that are called. Read is not among them. */
  tools: ToolDefinition[];
  facts: Facts;
  /** The ids of the events that are excluded. */
  excluded: Set<string>;
  /** Whether any message was erased, excluded or rewound. */
  hasRemovals: boolean;
  media(digest: string): Uint8Array;
}

/** Finding subagents reads the start of every session in the store, which a run of exports then does only once. */
export const conversationsOf = memoize((ledger: Ledger) => new Conversations(ledger.engine.events));

/** `excludedAbove` holds what the session's parents have excluded since it was forked from them. A thread finds its own. */
export async function readHistory(
  ledger: Ledger,
  id: string,
  omissions: Omissions,
  excludedAbove?: ReadonlySet<string>,
): Promise<History> {
  const session = await ledger.session(id, { create: false });
  const { head } = await conversationsOf(ledger).open(id);
  // The messages are read first, so that the facts are never behind them.
  const listed: Message[] = [];
  for await (const message of session.messages()) listed.push(message);
  const conversation = await conversationsOf(ledger).open(id);
  const { log, outline } = conversation;
  const owners = await ownersOf(ledger, conversation);
  const merged = await withUnfitted(conversation, owners, listed, conversation.head, omissions);
  const { messages, blobs } = merged;
  const facts = await Facts.of(session, outline.standing, merged, head);

  const above = excludedAbove ?? new Set((await Promise.all(owners.map(excludedIn))).flat().map(({ id }) => id));
  const list = new TurnList(facts, omissions, above);
  for (const message of messages) list.add(message);
  const excluded = new Set(above);
  for (const event of await excludedIn(conversation)) {
    excluded.add(event.id);
    list.leaveOut(event);
  }
  const turns = list.finish();

  const load = async (parts: readonly ContentPart[], seq: number): Promise<void> => {
    for (const part of parts)
      if (part.type === "media" && !blobs.has(part.digest)) blobs.set(part.digest, await log.blob(part.digest, seq));
  };
  for (const message of messages) await load(mediaOf(message), facts.revisions.get(message.seq)?.seq ?? message.seq);
  for (const turn of turns) if (turn.kind === "prompt") await load(turn.content, turn.seq);
  const media = (digest: string): Uint8Array => {
    const bytes = blobs.get(digest);
    if (!bytes) throw new Error(`The media ${digest} was not loaded.`);
    return bytes;
  };
  const hasRemovals = excluded.size + outline.standing.removals.length > 0 || messages.some(({ erased }) => erased);
  const system = promptOf(facts.config.system ?? []);
  return { turns, system, tools: toolsOf(turns, facts), facts, excluded, hasRemovals, media };
}

async function excludedIn({ log, outline }: Conversation): Promise<RuntimeEvent[]> {
  const events: RuntimeEvent[] = [];
  for (const { kind, range } of outline.standing.removals) {
    const event = kind === "excluded" ? await eventAt(log, range[0]) : undefined;
    if (event) events.push(event);
  }
  return events;
}

/** The session that a thread belongs to, and those above that. */
async function ownersOf(ledger: Ledger, { log }: Conversation): Promise<Conversation[]> {
  const owner = await sessionOf(ledger.engine.events, log);
  if (owner === log) return [];
  const conversation = await conversationsOf(ledger).open(owner.name);
  return [conversation, ...(await ownersOf(ledger, conversation))];
}

function toolsOf(turns: readonly Turn[], { config, earlierTools }: Facts): ToolDefinition[] {
  const { tools = [] } = config;
  const called = new Set(
    turns.flatMap((turn) => (turn.kind === "answer" ? callsOf(turn.content) : [])).map(({ name }) => name),
  );
  for (const { name = "" } of tools) called.delete(name);
  const { description } = readToolDefinition();
  // An application with its own loop may have declared our tool itself.
  return [...tools, ...[...called].flatMap((name) => earlierTools.get(name) ?? [])].filter(
    (tool) => tool.type === "opaque" || tool.description !== description,
  );
}
