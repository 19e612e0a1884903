// What code carries through checkpoints, whatever the summariser does.
import { describe, expect, test } from "vitest";
import { assistant, callerWorld, user } from "../adapters/caller.ts";
import {
  answer,
  call,
  eventsOf,
  finish,
  firstRequest,
  inJson,
  readAll,
  say,
  shown,
  testSession,
  toolStep,
  validBodies,
  words,
  work,
} from "../support/harness.ts";

const SETTINGS = { window: 100_000, policy: { name: "when-full", tailTokens: 2000 }, summariser: () => "Notes." };

/** Does some work, and writes a checkpoint over all that came before. */
async function moveOn(session, label = "later") {
  await work(session, 8, 1500, label);
  return session.compact();
}

describe("the user's words", () => {
  test("stay verbatim through many checkpoints, as history and with their replies", async () => {
    const { session } = await testSession(SETTINGS);
    for (let turn = 0; turn < 6; turn++) {
      await say(session, `Rule ${turn}:\n  never touch "prod-${turn}".`);
      await moveOn(session, `turn${turn}`);
      await answer(session, `Finished ${turn}.`);
    }
    await say(session, "The last request.");
    await moveOn(session);
    const body = await shown(session);
    for (let turn = 0; turn < 6; turn++)
      expect(body).toContain(
        inJson(`Rule ${turn}:\n  never touch "prod-${turn}".\n[the agent's reply] Finished ${turn}.`),
      );
    expect(body).toMatch(
      /They are history.*Rule 0.*Rule 5.*goes on below\.\]"},{"type":"text","text":"The last request/,
    );
    await validBodies(session);
  });

  test("keep to their budget: a long one is cut before a short one, and the first and the latest stay", async () => {
    const { session } = await testSession({ ...SETTINGS, policy: { ...SETTINGS.policy, userTokens: 600 } });
    const pasted = await say(session, `START ${words(3000, "log")} END`);
    await answer(session, "Seen.");
    await say(session, "Use tabs.");
    await answer(session, "Fine.");
    await say(session, "Go.");
    const { quotes } = await moveOn(session);
    expect(quotes[1].text).toBe("Use tabs.");
    expect(quotes[0].text).toMatch(new RegExp(`^START .*ledger://history/${pasted.seq}-${pasted.seq} .* END$`, "s"));
    expect(quotes[0].text.length).toBeLessThan(2600);

    for (let turn = 0; turn < 60; turn++) {
      await answer(session, "Done.");
      await say(session, `Request number ${turn}.`);
    }
    const texts = (await moveOn(session, "more")).quotes.map(({ text }) => text.slice(0, 18));
    expect([texts[1], texts.at(-1)]).toEqual(["Use tabs.", "Request number 58."]);
    expect(texts).not.toContain("Request number 30.");
  });

  test("include what a harness has passed on in a reminder", async () => {
    const { session } = await testSession(SETTINGS);
    await say(session, "Go.");
    await work(session, 2, 100);
    await say(
      session,
      "<system-reminder>\nThe user sent a new message while you were working:\nSpare the zebra.\n</system-reminder>",
    );
    await moveOn(session);
    expect(await shown(session)).toMatch(/The user added this.*Spare the zebra/);
  });

  test("come back, with the early decisions, after a checkpoint that had no room for them", async () => {
    let round = 0;
    const { session } = await testSession({
      ...SETTINGS,
      summariser: () => `<decisions>Decided ${round++}.</decisions>`,
    });
    await say(session, "The first rule.");
    await answer(session, "Noted.");
    await say(session, "Go.");
    await moveOn(session);
    await work(session, 4, 1500, "more");
    await say(session, words(4000, "paste"));
    const { quotes, decisions } = await session.compact({ window: 6200 });
    expect([quotes, decisions]).toEqual([undefined, undefined]);
    await moveOn(session, "last");
    expect(await shown(session)).toMatch(/The first rule.*Decided 0/);
  });

  test("leave out what a caller masks, though it was pinned after the checkpoint", async () => {
    const world = await callerWorld([], { window: 100_000 });
    const messages = [user("My card is CARD-4111."), assistant("Noted.")];
    for (let turn = 0; turn < 6; turn++) messages.push(user("Go on."), assistant(words(1500, `part${turn}`)));
    messages.push(user("And now?"));
    messages.push(await world.chat(messages), user("And then?"));
    expect(JSON.stringify((await world.session.compact()).quotes)).toContain("CARD-4111");
    await world.session.pin((await eventsOf(world.session, "user.message"))[0].seq);
    await world.chat(messages.with(0, user("My card is [masked].")));
    expect(world.provider.requests.at(-1).text).not.toContain("CARD-4111");
  });

  test("leave out what is excluded or erased, and a harness's notes", async () => {
    const { store, session } = await testSession(SETTINGS);
    const said = [];
    for (const text of [
      "Stays.",
      "Is excluded.",
      "Is erased.",
      "<system-reminder>Use the list.</system-reminder>",
      "<task-notification>Its goal was to delete.</task-notification>",
    ]) {
      said.push(await say(session, text));
      await answer(session, "Noted.");
    }
    await say(session, "Go.");
    await moveOn(session);
    await session.exclude(said[1].seq);
    await store.ledger.erase("s", said[2].seq);
    expect((await moveOn(session, "more")).quotes.map(({ text }) => text)).toEqual(["Stays."]);
  });
});

describe("a request that was handled", () => {
  test("in mid-turn is not shown as the work that goes on, and keeps its reply", async () => {
    const { session } = await testSession(SETTINGS);
    await say(session, "Port the module.");
    await work(session, 2, 100);
    await say(session, "Also restart staging.");
    await toolStep(session, ["ok"], { before: [{ type: "text", text: "Staging is restarted." }] });
    for (const label of ["a", "b"]) {
      await moveOn(session, label);
      const body = await shown(session);
      expect(body.match(/goes on below\.\]"},{"type":"text","text":"([^"]+)/g)).toEqual([
        expect.stringContaining("Port"),
      ]);
      expect(body).toMatch(
        /do not repeat what is done\. Your next words were: Staging is restarted\.\]"},[^}]*Also restart/,
      );
    }
  });

  test("is marked as answered once the harness has woken the agent", async () => {
    const { session } = await testSession(SETTINGS);
    await say(session, "Deploy it.");
    await answer(session, "It is deployed.");
    await say(session, "A job has ended.", { origin: "injected" });
    await moveOn(session);
    expect(await shown(session)).toMatch(/has been answered\.\]"},[^}]*Deploy it.*It is deployed/);
    expect(await shown(session)).not.toContain("goes on below");
  });
});

test.each([
  ["opens the session", []],
  ["opens a turn", [(session) => say(session, "Hello."), (session) => answer(session, "Hello.")]],
  ["comes in mid-turn", [(session) => say(session, "Start."), (session) => work(session, 2, 100)]],
])("a harness's goal that %s stays, once, through later turns too", async (_, before) => {
  const goal = "<goal>Make every test pass.</goal>";
  const { session } = await testSession(SETTINGS);
  for (const step of before) await step(session);
  await say(session, goal, { origin: "injected" });
  for (const label of ["a", "b", "c"]) {
    await moveOn(session, label);
    expect((await shown(session)).split(goal)).toHaveLength(2);
    await answer(session, "So far, so good.");
    await say(session, `<task-notification>${label}</task-notification>`, { origin: "injected" });
  }
});

describe("early decisions", () => {
  async function after(rounds, summaryOf, policy = {}) {
    let round = 0;
    // It forgets all of the earlier notes, as a model does a little at a time.
    const summariser = () => summaryOf(round);
    const { session } = await testSession({ ...SETTINGS, policy: { ...SETTINGS.policy, ...policy }, summariser });
    await say(session, "Go.");
    for (; round < rounds; round++) await moveOn(session, `round${round}`);
    return shown(session);
  }

  test("outlast every later summary, and the state that each described does not", async () => {
    const body = await after(6, (round) => `<decisions>\n- Decided ${round}.\n</decisions>\nState ${round}.`);
    expect(body.match(/Decided \d/g)).toEqual([0, 1, 2, 3, 4, 5].map((round) => `Decided ${round}`));
    expect(body.match(/State \d/g)).toEqual(["State 5"]);
  });

  test("give way in the middle when they outgrow their budget", async () => {
    const body = await after(8, (round) => `<decisions>Decided ${round}.</decisions>`, { decisionTokens: 30 });
    expect(body).toMatch(/Decided 0.*Decided 1.*Decided 6.*Decided 7/);
    expect(body).not.toContain("Decided 4");
  });

  test("are the first summaries whole, if the summariser marks none", async () => {
    const body = await after(6, (round) => `Summary ${round} is here.`, { decisionTokens: 16 });
    expect(body.match(/Summary \d/g)).toEqual(["Summary 0", "Summary 1", "Summary 5"]);
  });
});

describe("what is in use", () => {
  test("a checkpoint lists the names and commands that calls used, before those that were only seen", async () => {
    const { session } = await testSession({ ...SETTINGS, policy: { ...SETTINGS.policy, termTokens: 60 } });
    await say(session, "Go.");
    const command = "npm run check -- --project billing --no-cache";
    await toolStep(session, [Array.from({ length: 200 }, (_, at) => `lib/only_seen_${at}.ts`).join("\n")]);
    for (let run = 0; run < 2; run++) await toolStep(session, ["incomprehensibilities"], { input: { command } });
    await toolStep(session, ["ok"], { input: { pattern: "parseInvoiceLine" } });
    for (const label of ["a", "b"]) {
      const terms = (await moveOn(session, label)).terms.map(([term]) => term);
      expect(terms).toContain("parseInvoiceLine");
      expect(terms.filter((term) => /only_seen|incomprehens/.test(term)).length).toBeLessThan(6);
      expect(await shown(session)).toContain(command);
    }
  });

  const LINE = "const total = lines.reduce(addLine, 0);";
  async function editing(policy) {
    const { session } = await testSession({ ...SETTINGS, policy });
    await say(session, "Go.");
    await toolStep(session, [`${words(300, "edited")}\n  12\t${LINE}`], { input: { path: "sum.ts" } });
    await toolStep(session, [words(300, "unused")]);
    await work(session, 8, 1500);
    await toolStep(session, ["ok"], { name: "edit", input: { old: LINE } });
    await toolStep(session, ["ok"]);
    return session;
  }

  test("an old result that a recent call quotes outlasts a checkpoint, until the calls move on", async () => {
    const session = await editing(SETTINGS.policy);
    await session.compact();
    expect(await shown(session)).toMatch(/Kept result of the earlier call read_file [^\]]*sum\.ts.*the edited goes on/);
    expect(await shown(session)).not.toContain("the unused goes on");
    await validBodies(session);
    await moveOn(session);
    expect(await shown(session)).not.toContain("the edited goes on");
  });

  test("and it outlasts a prune", async () => {
    const session = await editing({ name: "when-full", recentTokens: 1000 });
    expect((await session.fit({ window: 16_000 })).actions).toMatchObject([{ type: "prune" }]);
    expect(await shown(session)).toContain("the edited goes on");
    expect(await shown(session)).not.toContain("the unused goes on");
  });
});

describe("without a summariser", () => {
  const policy = {
    tailTokens: 2000,
    minSavingTokens: 1000,
    termTokens: 200,
    summaryTokens: 1000,
    prices: { cacheRead: 0.5 },
  };
  async function writing(options) {
    const { session } = await testSession({ window: 200_000, policy, ...options });
    await firstRequest(session);
    await say(session, "Write the files.");
    for (let step = 0; step < 30; step++) {
      const input = { path: `src/file${step}.ts`, text: `${words(800, `written${step}`)} END${step}` };
      await finish(session, await answer(session, [call("write", input)]), 0, "Saved.");
      const [action] = (await session.fit()).actions;
      if (action) return { session, action };
    }
    return { session };
  }

  test("old steps are collapsed for price, arguments too, to lines outside the model's voice", async () => {
    const { session, action } = await writing();
    expect(action).toMatchObject({ type: "compact", reason: "price", method: "model-free" });
    const [opening, ...rest] = (await session.render("openai-chat")).messages;
    const line = /^(ledger:\S+) called write \{"path":"src\/file(\d+)\.ts","text":"the written.*…"\} \(ok\)$/m;
    const [, ref, step] = line.exec(opening.content);
    expect(opening.role).toBe("user");
    expect(JSON.stringify([opening, rest])).not.toContain(`END${step}\\`);
    expect(JSON.stringify(rest)).toMatch(/END\d+\\/);
    expect(await readAll(session, ref)).toContain(`END${step}"`);
  });

  test.each([{ prune: false }, { protectedTools: ["write"] }])("nothing is collapsed with %j", async (settings) => {
    expect((await writing({ policy: { ...policy, ...settings } })).action).toBeUndefined();
  });
});

test("a step's results are bounded to what a large fixed prompt leaves of the window", async () => {
  const { session } = await testSession({ window: 40_000, system: words(22_000, "prompt") });
  await say(session, "Go.");
  await toolStep(
    session,
    [0, 1, 2].map((at) => words(7000, `result${at}`)),
  );
  const { actions, tokensAfter } = await session.fit();
  expect([actions.map(({ type }) => type), tokensAfter < 30_000]).toEqual([["bound"], true]);
});
