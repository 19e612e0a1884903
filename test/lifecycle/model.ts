// What two ledgers have been told about a store, and the operations that they run on it.
import { Readable } from "node:stream";
import { ledgerFetch } from "@runledger/adapters/fetch";
import { expect } from "vitest";
import { CHAT, system, user } from "../adapters/caller.ts";
import { all } from "../ledger/support.ts";
import { answer, call, eventsOf, png, refOf, say, shown } from "../support/harness.ts";
import { ask, completion, discreet } from "./support.ts";

const SECRETS = /secret-\d{8}/g;

export class Model {
  readonly names = ["a", "b", "c"];
  /** The events that were acknowledged to each session or to the one that it was forked from, by its uid. */
  readonly acknowledged = new Map();
  /** The history that a client keeps of each session, by its uid. */
  readonly histories = new Map();
  /** The secrets that an erasure has set out to remove, and those of which it has removed every copy. */
  readonly doomed = new Set();
  readonly erased = new Set();
  /** The ids that were deleted since the last check, and the uid that each id had then. */
  readonly deleted = new Set();
  #uids = new Map();
  #state;
  #secrets = 0;

  constructor(seed) {
    this.#state = seed * 7919;
  }

  below(limit) {
    this.#state = (this.#state * 48_271) % 2_147_483_647;
    return this.#state % limit;
  }

  pick(list) {
    return list[this.below(list.length)];
  }

  secret() {
    return `secret-${String(++this.#secrets).padStart(8, "0")}`;
  }

  note({ uid }, { id, seq }, secret = undefined) {
    this.acknowledged.set(uid, [...(this.acknowledged.get(uid) ?? []), { id, seq, secret }]);
  }

  /** A check that a text holds nothing which is erased by now. */
  watch() {
    const erased = new Set(this.erased);
    return (text, where = undefined) =>
      expect(
        (text.match(SECRETS) ?? []).filter((each) => erased.has(each)),
        where,
      ).toEqual([]);
  }

  async check(ledger, where) {
    const listed = await all(ledger.sessions());
    const uids = new Map(listed.map(({ id, uid }) => [id, uid]));
    // An import beside a deletion may bring the same session back.
    for (const [id, uid] of this.#uids)
      if (!this.deleted.has(id) || !where.includes("Import"))
        expect(uids.get(id) === uid, `${where}: ${id}`).toBe(!this.deleted.has(id));
    this.#uids = uids;
    this.deleted.clear();
    for (const { id, uid } of listed) {
      const events = await eventsOf(await ledger.session(id));
      this.watch()(JSON.stringify(events), where);
      for (const { seq, secret, id: eventId } of this.acknowledged.get(uid) ?? []) {
        expect(events[seq - 1]?.id, where).toBe(eventId);
        if (secret && !this.doomed.has(secret)) expect(JSON.stringify(events[seq - 1]), where).toContain(secret);
      }
    }
  }
}

/** An application's projector, which copies what users say. */
export const TEXTS = {
  name: "texts",
  version: 1,
  initial: () => ({}),
  apply(_state, { type, id, payload }, rows) {
    if (type === "user.message") rows.put(id, payload.content);
  },
};

const open = (ledger, id) => ledger.session(id, { window: 8000 });

/** An operation on the session, with one of its events of these types if it has any. */
const onEvent = (weight, types, use) => ({
  weight,
  async run({ ledger, id, choice, model }) {
    const session = await open(ledger, id);
    const events = await eventsOf(session, ...types);
    if (events.length > 0) await use(session, events[choice % events.length], { ledger, model });
  },
});

const onSession = (weight, use) => ({
  weight,
  run: async (context) => use(await open(context.ledger, context.id), context),
});

/** Sends a client's messages, and gives the answer unless the request was refused for another's sake. */
async function post(session, model, messages, thread) {
  const isClean = model.watch();
  const sent = [];
  const fetch = ledgerFetch(session, {
    thread,
    fetch: async (_url, { body }) => completion(`Answer ${sent.push(body) && messages.length}.`),
  });
  const body = JSON.stringify({ model: "gpt-5.2", messages });
  const { choices, error } = await (await fetch(`http://127.0.0.1${CHAT}`, { method: "POST", body })).json();
  isClean(sent.join());
  if (error) throw Object.assign(new Error(error.message), error);
  return choices[0].message;
}

/** Erases an event and whatever is listed as a copy of it, as an operator would. */
async function eraseAll(ledger, id, seq) {
  const { quotedBy } = await ledger.erase(id, seq);
  for (const copy of quotedBy) await eraseAll(ledger, copy.session, copy.id);
}

/** Notes the ids that a deletion says it took. */
async function remove(model, deletion) {
  for (const { session, threads = [], forks = [], subagents = [] } of [await deletion].flat())
    for (const id of [session, ...threads, ...forks, ...subagents]) model.deleted.add(id);
}

const MESSAGES = ["user.message", "model.responded", "tool.finished"];

export const OPERATIONS = {
  append: onSession(8, async (session, { model, choice }) => {
    const secret = model.secret();
    const text = `${secret}\n${`n${secret.slice(-4)} `.repeat(choice % 600)}`;
    model.note(
      session,
      await say(session, choice % 4 ? text : [{ type: "text", text }, png(2, 2, 100, choice)]),
      secret,
    );
  }),
  callModel: onSession(5, async (session, { model }) => {
    const isClean = model.watch();
    model.note(session, await say(session, "Go on."));
    model.note(
      session,
      await ask(session, (body) => {
        isClean(JSON.stringify(body));
        return discreet();
      }),
    );
  }),
  runTool: onSession(5, async (session, { model }) => {
    const ref = { eventId: (await answer(session, [call("ls")])).id, index: 0 };
    let runs = 0;
    const tool = () => `${model.secret()} ${++runs}`;
    await session.runTool(ref, tool);
    await session.runTool(ref, tool);
    expect(runs).toBeLessThan(2);
  }),
  approveAndSettle: onSession(1, async (session) => {
    const step = await answer(session, [call("pay"), call("pay", {}, "call_1")]);
    await session
      .runTool({ eventId: step.id, index: 0 }, () => "Paid.", { approval: true })
      .catch((error) => {
        if (error.code !== "approval_required") throw error;
      });
    await session.resolveApproval({ eventId: step.id, index: 0 }, { approved: true });
    for (const open of await session.openCalls()) await session.settle(open, { outcome: "not-run" });
  }),
  chat: onSession(8, async (session, { model, choice }) => {
    const history = model.histories.get(session.uid) ?? [];
    // It goes on, regenerates, or edits an earlier turn.
    const next = [...history, user(model.secret())];
    const messages =
      history.length === 0 || choice % 4 < 2
        ? next
        : choice % 4 === 2
          ? history.slice(0, -1)
          : next.with(0, user(model.secret()));
    model.histories.set(session.uid, [
      ...messages,
      await post(session, model, messages, choice % 3 ? "main" : undefined),
    ]);
  }),
  title: onSession(3, async (session, { model }) => {
    const [first = user("Nothing yet.")] = model.histories.get(session.uid) ?? [];
    await post(session, model, [system("Write a title."), user(`Of this: ${first.content}`)], "title");
  }),
  sync: onSession(1, (session, { model }) =>
    session.sync("openai-chat", { messages: [user(model.secret())] }, { history: "new" }),
  ),
  configure: onSession(1, (session, { model }) => session.configure({ system: model.secret() })),
  compact: onSession(2, (session) => session.compact()),
  fit: onSession(1, (session) => session.fit().then(() => session.context("gemini"))),
  pin: onEvent(1, MESSAGES, (session, { seq }) => session.pin(seq)),
  exclude: onEvent(1, MESSAGES, (session, { seq }) => session.exclude(seq)),
  rewind: onEvent(1, MESSAGES, (session, { seq }) => session.rewind(seq)),
  undo: onEvent(1, ["context.pinned", "context.excluded", "context.rewound", "context.compacted"], (session, { seq }) =>
    session.undo(seq),
  ),
  read: onEvent(2, ["tool.finished"], async (session, event, { model }) => {
    const isClean = model.watch();
    for (const ref of [refOf(event), "ledger://search?q=secret"]) isClean((await session.read({ ref })).text);
  }),
  request: onEvent(1, ["model.requested"], (session, { seq }) => session.request(seq)),
  look: onSession(3, async (session, { model }) => {
    const isClean = model.watch();
    const views = [shown(session), all(session.messages()), session.status(), session.checkpoints(), session.threads()];
    isClean(JSON.stringify(await Promise.all(views)));
  }),
  fork: onSession(4, async (session, { ledger, model, choice }) => {
    const at = session.seq - (choice % Math.min(session.seq, 4));
    const fork = await ledger.fork(session.id, `${session.id}${choice}`, { at });
    const { forkedFrom } = (await eventsOf(fork, "session.started")).at(-1).payload;
    for (const event of model.acknowledged.get(forkedFrom.session) ?? [])
      if (event.seq <= at) model.note(fork, event, event.secret);
    model.names[choice % 2 ? 1 : 2] = fork.id;
  }),
  spawn: onSession(1, (session, { ledger, choice }) =>
    ledger.session(`helper${choice}`, { spawnedBy: { session: session.id } }),
  ),
  erase: onEvent(
    9,
    ["user.message", "tool.finished", "message.revised", "session.configured"],
    async (session, event, { ledger, model }) => {
      const secrets = JSON.stringify(event.payload).match(SECRETS) ?? [];
      for (const secret of secrets) model.doomed.add(secret);
      await ledger.erase(session.id, event.id, { dryRun: true });
      await eraseAll(ledger, session.id, event.id);
      for (const secret of secrets) model.erased.add(secret);
    },
  ),
  eraseDerived: onEvent(
    1,
    ["context.compacted", "model.requested", "model.responded", "history.sent"],
    (session, { id }, { ledger }) => ledger.erase(session.id, id),
  ),
  rebuild: onSession(5, async (session, { ledger }) => sound(await ledger.rebuild(session.id))),
  verify: onSession(4, async (_session, { ledger }) => sound(await ledger.verify(undefined, { requests: true }))),
  work: onSession(1, async (_session, { ledger }) => {
    await ledger.work({ signal: AbortSignal.timeout(30), pollMs: 5 });
    await ledger.backlog();
  }),
  projection: onSession(2, async (session, { model }) => {
    const isClean = model.watch();
    isClean(JSON.stringify(await session.projection(TEXTS).rows()));
  }),
  follow: onSession(1, async (session) => {
    const last = session.seq;
    let next = 1;
    for await (const { seq } of session.follow()) {
      expect(seq).toBe(next++);
      if (seq >= last) break;
    }
  }),
  claimCall: onSession(1, async (session) => {
    await answer(session.actingAs("agent"), [call("ls")]);
    await session.runTool(await session.claimCall({ name: "ls" }), () => "Listed.");
  }),
  importTranscript: onSession(1, (_session, { ledger, model }) => {
    const secret = model.secret();
    return ledger.import(Readable.from([Buffer.from(JSON.stringify([user(secret)]))]), {
      session: `file${secret.slice(-4)}`,
    });
  }),
  exportAndImport: onSession(2, async (session, { ledger }) => {
    const file = Buffer.concat(await all(ledger.export(session.id)));
    await ledger.import(Readable.from([file]));
  }),
  delete: onSession(1, (session, { ledger, model, choice }) =>
    remove(model, ledger.delete(session.id, { forks: choice % 3 === 0, subagents: choice % 2 === 0 })),
  ),
  expire: onSession(1, (session, { ledger, model, choice }) =>
    remove(model, ledger.expire(choice % 3 ? { olderThanMs: 3_600_000 } : { prefix: session.id })),
  ),
};

function sound({ findings }) {
  expect(findings.filter(({ code }) => code !== "session_not_found")).toEqual([]);
}
