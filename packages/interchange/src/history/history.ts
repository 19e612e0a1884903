import { readToolDefinition } from "@runledger/context";
import { Conversations } from "@runledger/conversation";
import { type ContentPart, callsOf, mediaOf, partsOf, type ToolDefinition } from "@runledger/events";
import { memoize } from "@runledger/projections";
import type { Ledger, Message } from "@runledger/runtime";
import type { Omissions } from "../outcome.ts";
import { Facts } from "./facts.ts";
import { TurnList } from "./turn-list.ts";
import type { Turn } from "./turns.ts";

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

/** `excludedAbove` holds what the session's parents have excluded since it was forked from them. */
export async function readHistory(
  ledger: Ledger,
  id: string,
  omissions: Omissions,
  excludedAbove: ReadonlySet<string> = new Set(),
): Promise<History> {
  const session = await ledger.session(id, { create: false });
  const { head } = await conversationsOf(ledger).open(id);
  // The messages are read first, so that the facts are never behind them.
  const messages: Message[] = [];
  for await (const message of session.messages()) messages.push(message);
  const { log, outline } = await conversationsOf(ledger).open(id);
  const facts = await Facts.of(session, outline.standing, messages, head);

  const list = new TurnList(facts, omissions, excludedAbove);
  for (const message of messages) list.add(message);
  const turns = list.finish();

  const excluded = new Set(excludedAbove);
  for (const { kind, range } of outline.standing.removals) {
    const event = kind === "excluded" ? await log.event(range[0]) : undefined;
    if (event) excluded.add(event.id);
  }

  const blobs = new Map<string, Uint8Array>();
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
  const system = partsOf(facts.config.system ?? []);
  return { turns, system, tools: toolsOf(turns, facts), facts, excluded, hasRemovals, media };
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
