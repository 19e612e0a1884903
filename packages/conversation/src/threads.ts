import { threadPrefix } from "@runledger/engine";
import { hasCode, Lock, spokenText } from "@runledger/events";
import type { EventLedger, SessionInfo, SessionLog } from "@runledger/ledger";
import { SpawnedSessions } from "@runledger/lifecycle";
import type { Conversation, Rewrite } from "./conversation.ts";
import { isUnreadable, readingAt, readingsIn, timeOf } from "./read.ts";
import type { Thread } from "./schemas.ts";
import { lineOf } from "./words.ts";

/** A subagent is named by its first prompt, if that is among this many events. */
const MAX_TITLE_EVENTS = 20;

/** Finds the threads and subagents that a session started, and where. */
export class Threads {
  readonly #events: EventLedger;
  readonly #spawned: SpawnedSessions;
  readonly #lock = new Lock();
  readonly #rewrite: Rewrite;

  constructor(events: EventLedger, rewrite: Rewrite) {
    this.#events = events;
    this.#spawned = new SpawnedSessions(events);
    this.#rewrite = rewrite;
  }

  /** Those of `root`, each followed by its own. Sessions whose id does not start with `prefix` are left out. */
  async of(root: SessionLog, prefix: string, open: (log: SessionLog) => Promise<Conversation>): Promise<Thread[]> {
    await this.#lock.run(() => this.#spawned.update());
    const threads: Thread[] = [];
    const seen = new Set([root.uid]);
    const visit = async (parent: SessionLog): Promise<void> => {
      // A fork shows the subagents of the calls that it inherits.
      const children = parent.segments.flatMap((segment) => this.#spawned.of(segment));
      if (children.length === 0) return;
      const conversation = await open(parent);
      for (const { uid } of children) {
        const log = seen.has(uid) ? undefined : await this.#find(uid, prefix);
        const thread = log && (await this.#describe(conversation, log));
        if (!log || !thread) continue;
        seen.add(uid);
        threads.push(thread);
        await visit(log);
      }
    };
    await visit(root);
    return threads;
  }

  async #find(uid: string, prefix: string): Promise<SessionLog | undefined> {
    const info: SessionInfo | undefined = await this.#events.store.findSession({ uid });
    return info && !info.retired && info.name.startsWith(prefix) ? this.#events.open(info) : undefined;
  }

  async #describe({ log: parent, outline }: Conversation, log: SessionLog): Promise<Thread | undefined> {
    const start = await readingAt(log, (log.info.parent?.seq ?? 0) + 1);
    const started = start?.type === "session.started" ? start : undefined;
    const { call, session = parent.uid } = started?.payload.spawnedBy ?? {};
    const answer = call && outline.answerOf(call);
    if (session !== parent.uid && !answer) return undefined;
    const isThread = log.name.startsWith(threadPrefix(parent.name));
    const head = await log.readableEnd().catch((error: unknown) => {
      // Opening it says what it has lost.
      if (hasCode(error, "ledger_regressed")) return log.seq;
      throw error;
    });
    const prompt = await this.#firstPrompt(log, head);
    return {
      id: log.name,
      parent: parent.name,
      kind: isThread ? "thread" : "subagent",
      seq: answer ?? outline.seqAt((started && timeOf(started)) ?? log.info.createdAt),
      call: answer ? call?.index : undefined,
      title: isThread
        ? [log.name.slice(threadPrefix(parent.name).length), ...(prompt ? [prompt] : [])].join(": ")
        : prompt || log.name,
      head,
    };
  }

  async #firstPrompt(log: SessionLog, head: number): Promise<string> {
    for await (const reading of readingsIn(log, { from: 1, to: Math.min(head, MAX_TITLE_EVENTS) })) {
      const event = isUnreadable(reading) ? undefined : this.#rewrite(reading);
      if (event?.type === "user.message") return lineOf(spokenText(event.payload.content));
    }
    return "";
  }
}
