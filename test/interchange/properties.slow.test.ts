import { RunledgerError } from "@runledger/events";
import fc from "fast-check";
import { expect, test } from "vitest";
import { answer, call, DIALECTS, finish, png, say, testSession } from "../support/harness.ts";
import { moves, Player } from "../support/histories.ts";
import { agent, boundary, copied, image, system, trajectory, user, working } from "./fixtures.ts";
import { messagesOf, roundTrip, text, trajectoryOf, writeIn } from "./support.ts";

const marksIn = (json) => new Set(json.match(/<m\d+>/g));

/** Its answers have a usage, which a round trip must keep even of those that were taken back. */
class BilledPlayer extends Player {
  override respond(parts) {
    return answer(this.session, parts, { usage: { inputTokens: 1 + this.made, outputTokens: 3 } });
  }
}

const runs = (count) => ({
  seed: Number(process.env.FUZZ_SEED ?? 1),
  numRuns: count * Number(process.env.FUZZ_SCALE ?? 1),
});

test("any session survives a round trip through ATIF, and its messages are valid and whole in every dialect", async () => {
  const property = fc.asyncProperty(moves(30), fc.boolean(), async (list, isBilled) => {
    const helpers = { summariser: () => "Notes." };
    const { store, session } = await testSession({ window: 8000, ...helpers });
    const player = new (isBilled ? BilledPlayer : Player)(store, session, helpers);
    await say(session, "Go.");
    for (const move of list) await player.play(move);
    await say(player.session, "That is all.");
    const standing = [];
    for await (const message of player.session.messages()) standing.push(message);
    const marks = marksIn(JSON.stringify(standing));

    const { trajectory } = await roundTrip(store.ledger);
    expect(marksIn(JSON.stringify(trajectory.steps.filter(({ extra }) => !extra?.context_management)))).toEqual(marks);
    // Without its first message a conversation may start with a call, which no provider takes.
    if (standing[0].payload.content === "Go.")
      for (const dialect of DIALECTS) expect(marksIn((await messagesOf(store.ledger, dialect)).json)).toEqual(marks);
  });
  await fc.assert(property, runs(25));
});

/** Each member of a value, at any depth, as its holder and its key. */
function placesIn(value) {
  if (typeof value !== "object" || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])]);
}

test("a trajectory with any values in it is refused with a reason, or gives a session that exports validly", async () => {
  const { store, session } = await testSession({ system: "Be brief." });
  const signed = { type: "reasoning", text: "Hm.", native: { dialect: "anthropic", fields: { signature: "c2ln" } } };
  await say(session, [text("Go."), png(2, 2, 30), { type: "media", mediaType: "application/pdf", data: "JVBERg==" }]);
  const usage = { inputTokens: 9, outputTokens: 1 };
  await finish(session, await answer(session, [signed, call("ls"), text("So.")], { usage }), 0, "No.", "error");
  const step = {
    ...working("a", "x", { subagent_trajectory_ref: [{ trajectory_id: "h" }] }),
    metrics: { prompt_tokens: 1 },
  };
  const steps = [
    system("Be brief."),
    user([image("a.png")]),
    step,
    boundary({ content: "So far." }),
    copied(step),
    agent("Done."),
  ];
  const subagent_trajectories = [trajectory([user("Help.")], { trajectory_id: "h" })];
  const samples = [
    (await trajectoryOf(store.ledger)).json,
    JSON.stringify(trajectory(steps, { subagent_trajectories })),
  ];
  const odd = fc.constantFrom(
    undefined,
    null,
    "",
    "agent",
    "call",
    "\0",
    -1,
    0,
    1.5,
    1e300,
    true,
    [],
    [null],
    [{}],
    {},
  );
  const changes = fc.array(fc.tuple(fc.nat(), odd), { minLength: 1, maxLength: 3 });
  const counts = { imported: 0, refused: 0 };
  const property = fc.asyncProperty(fc.constantFrom(...samples), changes, fc.boolean(), async (json, list, salvage) => {
    const value = JSON.parse(json);
    const places = placesIn(value);
    for (const [pick, put] of list) Reflect.set(...places[pick % places.length], structuredClone(put));
    const name = `copy${counts.imported + counts.refused}`;
    const result = await store.ledger
      .import(writeIn(store, "t.json", value), { session: name, salvage })
      .catch((error) => error);
    counts[result instanceof Error ? "refused" : "imported"]++;
    if (result instanceof Error) {
      expect(result).toBeInstanceOf(RunledgerError);
      expect(result.code).toBe("invalid_transcript");
      await expect(store.ledger.session(name, { create: false })).rejects.toMatchObject({ code: "session_not_found" });
    } else await trajectoryOf(store.ledger, name);
  });
  await fc.assert(property, runs(200));
  expect(Math.min(counts.imported, counts.refused)).toBeGreaterThan(20);
});
