// Random sessions for property tests: a list of moves, and a player that makes them on a real session.
import fc from "fast-check";
import { answer, call, eventsOf, finish, png, say, words } from "./harness.ts";

const odd = fc.constantFrom("", " ", "\0", "\ud83d", "😀", "\ufeff", "汉字");
const text = (maxTokens) => fc.record({ tokens: fc.nat(maxTokens), odd });
const pick = fc.nat(1000);
const move = (kind, fields = {}) => fc.record({ kind: fc.constant(kind), ...fields });

const output = fc.record({
  text: fc.oneof({ weight: 5, arbitrary: text(700) }, text(6000)),
  fate: fc.constantFrom("ok", "ok", "ok", "ok", "repeat", "image", "error", "started", "never"),
});

const WEIGHTS = [
  [4, move("user", { text: text(200), injected: fc.boolean() })],
  [1, move("system", { text: text(50) })],
  [2, move("answer", { text: text(200) })],
  [12, move("step", { outputs: fc.array(output, { minLength: 1, maxLength: 3 }), thinks: fc.boolean() })],
  [2, move("late", { pick, text: text(300) })],
  [6, move("context")],
  [2, move("compact")],
  [2, move("pin", { pick })],
  [1, move("exclude", { pick })],
  [1, move("rewind", { pick })],
  [2, move("revert", { pick })],
  [1, move("configure", { pick })],
  [2, move("reopen")],
];

export const moves = (maxLength) =>
  fc.array(fc.oneof(...WEIGHTS.map(([weight, arbitrary]) => ({ weight, arbitrary }))), {
    minLength: 10,
    maxLength,
    size: "max",
  });

export const MESSAGE_TYPES = ["user.message", "system.message", "model.responded", "tool.finished"];
const UNDOABLE = ["context.pinned", "context.excluded", "context.rewound", "context.compacted", "context.pruned"];

/** Errors that a random move may rightly meet. */
export function allow(...codes) {
  return (error) => {
    if (!codes.includes(error.code)) throw error;
  };
}

export class Player {
  made = 0;
  open = [];

  constructor(store, session, helpers = {}) {
    this.store = store;
    this.session = session;
    this.helpers = helpers;
  }

  /** Every text starts with a mark of its own, so a test can tell whether it is in view. */
  text({ tokens, odd }) {
    return tokens < 3 ? odd : `<m${++this.made}>${odd}${words(tokens, `item${this.made}`)}`;
  }

  async choose(types, pick) {
    const events = await eventsOf(this.session, ...types);
    return events[events.length - 1 - (pick % Math.max(1, events.length))];
  }

  async play(move) {
    const { session } = this;
    const decide = async (type, types, key = "seq") => {
      const target = await this.choose(types, move.pick);
      if (target) await session.append([{ type, payload: { [key]: target.seq } }]);
    };
    switch (move.kind) {
      case "user":
        return say(session, this.text(move.text), move.injected ? { origin: "injected" } : {});
      case "system":
        return session.append([{ type: "system.message", payload: { content: this.text(move.text) } }]);
      case "answer":
        return this.respond([{ type: "text", text: this.text(move.text) }], false);
      case "step":
        return this.step(move);
      case "late": {
        const [late] = this.open.splice(move.pick % Math.max(1, this.open.length), 1);
        return late && finish(session, late.step, late.index, this.text(move.text));
      }
      case "context":
        return session.context("anthropic").catch(allow("context_too_large"));
      case "compact":
        return session.compact().catch(allow("nothing_to_compact"));
      case "pin":
        return decide("context.pinned", MESSAGE_TYPES);
      case "exclude":
        return decide("context.excluded", MESSAGE_TYPES);
      case "rewind":
        return decide("context.rewound", MESSAGE_TYPES, "toSeq");
      case "revert":
        return decide("context.reverted", UNDOABLE);
      case "configure":
        return session.configure({ system: `Follow rule ${move.pick % 3}.` });
      case "reopen":
        this.session = await (await this.store.reopen()).session(session.id, this.helpers);
        return undefined;
    }
  }

  respond(parts, thinks) {
    const native = { dialect: "anthropic", fields: { signature: `signature${++this.made}` } };
    return answer(this.session, [...(thinks ? [{ type: "reasoning", text: "Let me see.", native }] : []), ...parts]);
  }

  async step({ outputs, thinks }) {
    const calls = outputs.map((_, index) => call("read_file", { path: `src/f${this.made}-${index}.ts` }));
    const step = await this.respond(calls, thinks);
    for (const [index, { text, fate }] of step ? outputs.entries() : []) {
      if (fate === "started")
        await this.session.append([{ type: "tool.started", payload: { call: { eventId: step.id, index } } }]);
      if (fate === "started" || fate === "never") this.open.push({ step, index });
      else if (fate === "repeat") await finish(this.session, step, index, words(400, "repeated"));
      else if (fate === "image")
        await finish(this.session, step, index, [{ type: "text", text: this.text(text) }, png(64, 64, 100, this.made)]);
      else await finish(this.session, step, index, this.text(text), fate);
    }
  }
}
