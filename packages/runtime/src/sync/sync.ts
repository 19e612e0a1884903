import { readToolName } from "@runledger/context";
import { type Dialect, isJsonObject, type JsonObject, LIMITS, RunledgerError } from "@runledger/events";
import { mergeAssistantItems, type ParsedRequest, parseRequest } from "@runledger/formats";
import type { Draft } from "@runledger/ledger";
import type { Config } from "@runledger/projections";
import { configure, type Settings } from "../configure.ts";
import { retryConflicts } from "../journal/conflicts.ts";
import type { Journal } from "../journal/journal.ts";
import { checkSettings } from "../options.ts";
import { align, type HistoryMode } from "./align.ts";
import { type Change, changesFor } from "./changes.ts";
import { Conversation } from "./conversation.ts";
import { canonical } from "./prints.ts";
import { refuseServerHistory } from "./server-history.ts";
import { turnsOf } from "./turns.ts";

/** The options of `session.sync`. */
export interface SyncOptions {
  /** Whether requests hold the `full` history or only what is `new`. By default that is worked out from each. */
  history?: HistoryMode;
  /** Secrets that this request travels with, such as its API key, to be kept out of any error that is recorded. */
  secrets?: readonly string[];
}

/** What `session.sync` recorded, and what is left of the request. */
export interface Synced {
  /** The body's other fields, to pass to `callModel`. */
  params: JsonObject;
  /** The name under which Read is added, unless one of the request's own tools reads refs. */
  readTool?: string;
  /** How many events were recorded, and whether one of them is a rewind. */
  events: number;
  rewound: boolean;
}

/** Records whatever a request body holds that the session lacks. Doing so again records nothing. */
export async function sync(
  journal: Journal,
  dialect: Dialect,
  body: unknown,
  { history = "auto", secrets = [] }: SyncOptions,
): Promise<Synced> {
  const { engine, log, live } = journal;
  const request = parseRequest(dialect, body);
  refuseServerHistory(request);
  // Google's chat keeps each chunk of a streamed answer as a message of its own.
  const messages = dialect === "gemini" ? mergeAssistantItems(request.messages) : request.messages;
  for (const secret of secrets) live.credentials.add(secret);
  journal.refuseIfCalling();

  return engine.leases.during(log, () =>
    live.deciding.run(async () => {
      live.conversation ??= new Conversation();
      const { conversation } = live;
      const synced = { params: request.params, events: 0, rewound: false };
      conversation.isResent ||= messages.some(({ role }) => role === "assistant");
      await conversation.catchUp(log);
      await configure(journal, changedSettings(journal, request, conversation.config));
      /** Gives how many events are left for another batch. */
      const recordBatch = async (): Promise<number> => {
        await conversation.catchUp(log);
        const sent = turnsOf(messages, conversation, engine.redactor);
        const all = changesFor(sent, align(sent, conversation, history), conversation, history, engine.events.now());
        const drafts = firstBatch(journal, all);
        if (drafts.length > 0) await journal.append(drafts, { expectedSeq: conversation.seq });
        synced.events += drafts.length;
        synced.rewound ||= drafts[0]?.type === "context.rewound";
        return all.length - drafts.length;
      };
      for (let left = Infinity; left > 0; ) {
        const before = left;
        left = await retryConflicts(recordBatch);
        if (left >= before)
          throw new RunledgerError("conflict", "The conversation changed while it was being recorded. Try again.");
      }
      return { ...synced, readTool: readToolName(conversation.config) };
    }),
  );
}

/** As many of the changes as one batch holds. */
function firstBatch(journal: Journal, changes: readonly Change[]): Draft[] {
  const drafts: Draft[] = [];
  let bytes = 0;
  for (const { event, ...source } of changes.slice(0, LIMITS.batchEvents)) {
    const draft = { ...journal.prepare(event, "messages"), ...source };
    bytes += draft.bytes;
    if (bytes > LIMITS.batchBytes) break;
    drafts.push(draft);
  }
  return drafts;
}

/** A request's tools are all of them, but one that leaves out the system prompt keeps the session's. */
function changedSettings({ engine, live }: Journal, { system, tools = [] }: ParsedRequest, current: Config): Settings {
  const wanted = checkSettings({ system, tools: live.credentials.hideInTools(tools) });
  // A cache marker that has moved is no change, and recording one would void the model's thinking.
  const bare = (value: unknown): unknown =>
    isJsonObject(value) && isJsonObject(value.native) ? { ...value, native: value.native.fields } : value;
  const print = (value: Config["system" | "tools"] = []): string =>
    canonical(typeof value === "string" ? [{ type: "text", text: value }] : value.map(bare));
  const differs = (key: "system" | "tools"): boolean =>
    print(wanted[key]) !== print(current[key]) &&
    print(engine.redactor.payload("session.configured", { [key]: wanted[key] })[key]) !== print(current[key]);
  return {
    system: system !== undefined && differs("system") ? system : undefined,
    tools: differs("tools") ? tools : undefined,
  };
}
