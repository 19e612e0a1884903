import { ContextTooLargeError } from "@runledger/runtime";
import fc from "fast-check";
import { expect, test } from "vitest";
import { createProvider } from "../provider/index.ts";
import { blocksOf, PARAMS, refusals, sendTo, turn } from "../support/driver.ts";
import { DIALECTS, eventsOf, readAll, refOf, testSession } from "../support/harness.ts";
import { allow, MESSAGE_TYPES, moves, Player } from "../support/histories.ts";

const CHANGES = [
  "session.configured",
  "context.pruned",
  "context.compacted",
  "context.pinned",
  "context.excluded",
  "context.rewound",
  "context.reverted",
];
const counts = { requests: 0, extensions: 0, tooLarge: 0, checkpoints: 0, placeholders: 0, thinkingKept: 0 };

/** The output cap has to fit the room that the smallest window leaves for an answer. */
const paramsFor = (dialect) => (dialect === "anthropic" ? { ...PARAMS[dialect], max_tokens: 300 } : PARAMS[dialect]);

/** Plays a history against the strict provider, and checks every request that it makes. */
class CheckedPlayer extends Player {
  constructor(store, session, window, dialects, summarises) {
    super(store, session);
    Object.assign(this, { window, dialects, summarises, previous: new Map(), turns: 0 });
    const script = ({ purpose }) => (purpose === "summary" ? { text: "Notes on the work so far." } : this.reply);
    this.provider = createProvider({ window, binding: true, script });
  }

  async respond(parts, thinking) {
    const dialect = this.dialects[Math.floor(this.turns++ / 6) % this.dialects.length];
    const calls = parts
      .filter(({ type }) => type === "call")
      .map(({ name, arguments: text }) => ({ name, input: JSON.parse(text) }));
    this.reply =
      calls.length > 0 ? { calls, thinking } : { text: parts[0].text.toWellFormed().replace("\0", "") || "Done." };
    try {
      const step = await turn(this.session, this.provider, dialect, {
        params: paramsFor(dialect),
        send: this.summarises ? sendTo(this.provider, dialect) : undefined,
      });
      await this.check(dialect, step.context);
      return step;
    } catch (error) {
      if (!(error instanceof ContextTooLargeError)) throw error;
      expect(error.needed.tokens).toBeGreaterThan(error.limit.tokens);
      expect(Object.values(error.breakdown).reduce((sum, each) => sum + each)).toBeGreaterThanOrEqual(
        error.needed.tokens,
      );
      counts.tooLarge++;
      return undefined;
    }
  }

  async check(dialect, { body, seq }) {
    const { session } = this;
    const text = JSON.stringify(body);
    const events = (await eventsOf(session)).filter((event) => event.seq <= seq);
    counts.requests++;
    counts.thinkingKept += Number(text.includes('"type":"thinking"'));

    // The prefix is stable.
    const blocks = blocksOf(body);
    const before = this.previous.get(dialect);
    if (before && !events.some((event) => event.seq > before.seq && CHANGES.includes(event.type))) {
      expect(blocks.slice(0, before.blocks.length)).toEqual(before.blocks);
      counts.extensions++;
    }
    this.previous.set(dialect, { seq, blocks });

    // Checkpoints verify, and lapse only for a recorded cause.
    const checkpoints = await session.checkpoints();
    const through = checkpoints.find(({ status }) => status === "in-force")?.throughSeq ?? 0;
    for (const { status, seq: at } of checkpoints.filter(
      ({ status }) => status !== "in-force" && status !== "superseded",
    )) {
      expect(events.some((event) => event.type === `context.${status}` && event.seq > at)).toBe(true);
    }
    expect(text.includes(`ledger://history/1-${through}]`)).toBe(through > 0);
    counts.checkpoints += Number(through > 0);

    // Nothing leaves without a trace, and what has left can be read.
    const undone = new Set(events.filter(({ type }) => type === "context.reverted").map(({ payload }) => payload.seq));
    const standing = (type) => events.filter((event) => event.type === type && !undone.has(event.seq));
    const excluded = standing("context.excluded").map(({ payload }) => events[payload.seq - 1].id);
    for (const event of events.filter(
      ({ type, payload }) => MESSAGE_TYPES.includes(type) && payload.purpose !== "summary",
    )) {
      const [mark] = /<m\d+>/.exec(JSON.stringify(event.payload.content)) ?? [];
      if (!mark || text.includes(mark) || excluded.includes(event.id) || excluded.includes(event.payload.call?.eventId))
        continue;
      const rewound = standing("context.rewound").some(
        (each) => each.payload.toSeq < event.seq && event.seq < each.seq,
      );
      const placeholder = text.includes(refOf(event));
      expect(event.seq <= through || rewound || placeholder, `${mark} at ${event.seq}`).toBe(true);
      counts.placeholders += Number(placeholder);
      if (this.read?.has(mark)) continue;
      this.read = (this.read ?? new Set()).add(mark);
      expect(
        await readAll(
          session,
          event.type === "tool.finished" ? refOf(event) : `ledger://history/${event.seq}-${event.seq}`,
        ),
      ).toContain(mark);
    }
  }

  play(move) {
    if (move.kind !== "context") return super.play(move);
    return this.session
      .fit({ dialect: this.dialects[0], params: PARAMS[this.dialects[0]] })
      .catch(allow("context_too_large"));
  }
}

test("over random histories, windows and dialects, every request is accepted, extends the last, and hides nothing for good", async () => {
  const dialects = fc.array(fc.constantFrom("anthropic", ...DIALECTS), { minLength: 1, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(
      moves(70),
      fc.integer({ min: 1500, max: 16_000 }),
      dialects,
      fc.boolean(),
      async (history, window, route, summarises) => {
        const { store, session } = await testSession({ window, tools: [{ name: "read_file" }] });
        const player = new CheckedPlayer(store, session, window, route, summarises);
        for (const move of history) await player.play(move).then(store.summarised);
        expect(refusals(player.provider)).toEqual([]);
        await store.dispose();
      },
    ),
    { seed: Number(process.env.SEED ?? 3), numRuns: Number(process.env.RUNS ?? 60) },
  );
  for (const [what, count] of Object.entries(counts)) expect(count, what).toBeGreaterThan(0);
});
