// A real chat client, a real SDK and a real store. What a reload gives is compared with what the live client built.
import { saveUIMessages, uiMessages, withMessageIds } from "@runledger/adapters/ai";
import { describe, expect, it, vi } from "vitest";
import * as z from "zod";
import { agent, calls, READ } from "../adapters/ai-support.ts";
import { refusals } from "../support/driver.ts";
import { eventsOf, gate, png } from "../support/harness.ts";
import { chatClient, outline } from "./support.ts";

const json = (value) => JSON.parse(JSON.stringify(value));

/** Without what only a stream has: its ids for reasoning, and the item ids of a provider's results. */
const comparable = (messages) =>
  json(messages).map((message) => ({
    ...message,
    parts: message.parts.map(({ resultProviderMetadata: _, ...part }) =>
      part.type === "reasoning" ? { ...part, id: undefined } : part,
    ),
  }));

/** `sent` is which of its messages the client's server gives to the model. */
async function chat(major, replies, { tools = {}, sent = (all) => all, saves = false, extra, ...options } = {}) {
  const world = await agent(major, replies, options);
  const { sdk, session } = world;
  const toolSet = world.tools(tools);
  let count = 0;
  const transport = {
    async sendMessages({ messages: all, abortSignal }) {
      const messages = sent(json(all));
      const answerId = `answer-${++count}`;
      const result = world.stream({
        messages: await sdk.convertToModelMessages(withMessageIds(messages), { tools: toolSet }),
        tools: toolSet,
        abortSignal,
        maxOutputTokens: 4000,
        providerOptions: { runledger: { answerId }, ...options.providerOptions },
      });
      return sdk.createUIMessageStream({
        originalMessages: messages,
        generateId: () => answerId,
        execute({ writer }) {
          extra?.(writer);
          writer.merge(
            result.toUIMessageStream({
              onError: () => "An error occurred.",
              messageMetadata: saves ? () => ({ rating: 5 }) : undefined,
            }),
          );
        },
        onFinish: saves ? (run) => saveUIMessages(session, run.messages.slice(-2)) : undefined,
      });
    },
  };
  const open = (messages) => chatClient(sdk, { transport, messages });
  const load = async (more) => (await uiMessages(session, more)).messages;
  return {
    ...world,
    open,
    load,
    client: open([]),
    async expectReloadOf(client) {
      expect(client.error).toBeUndefined();
      const messages = await load();
      expect(comparable(messages)).toEqual(comparable(client.messages));
      await sdk.validateUIMessages({ messages });
      expect(refusals(world.provider)).toEqual([]);
    },
  };
}

const MODES = {
  "the whole history": {},
  "only the last message": { history: "new", sent: (all) => all.slice(-1) },
  "a page of the history": { history: "new", sent: (all) => all.slice(-3) },
};

describe.each([6, 7])("AI SDK %i", (major) => {
  describe.each(Object.keys(MODES))("a chat that sends %s", (mode) => {
    const open = (replies, options) => chat(major, replies, { ...MODES[mode], ...options });

    it.each(["anthropic", "openai", "chat"])("reloads as the client had it, on %s", async (vendor) => {
      const thinking = vendor !== "chat" && "Let me look.";
      const tools = {
        list: () => ({ files: ["a", "b"] }),
        name: () => "text",
        broken: () => Promise.reject(new Error("secret")),
      };
      const replies = [
        { text: "Looking.", thinking, ...calls("list", "name", "broken") },
        { text: "Two files." },
        { text: "A dot." },
      ];
      const { client, expectReloadOf, provider, load } = await open(replies, { tools, vendor });
      await client.sendMessage({ text: "What is here?" });
      await expectReloadOf(client);
      expect(JSON.stringify(await load())).not.toContain("secret");
      expect((await load({ onError: (text) => text }))[1].parts).toContainEqual(
        expect.objectContaining({ errorText: expect.stringContaining("secret") }),
      );

      const url = `data:image/png;base64,${Buffer.from(png(1, 1).data).toString("base64")}`;
      await client.sendMessage({
        text: "And this?",
        files: [{ type: "file", mediaType: "image/png", filename: "dot.png", url }],
      });
      await expectReloadOf(client);
      for (const { raw } of provider.requests) expect(raw).not.toMatch(/runledger|messageId|answer-\d/);
    });

    it("follows an edit and a regeneration, of the first message too", async () => {
      const replies = ["1", "2", "3", "4", "5", "6", "7"].map((text) => ({ text: `Answer ${text}.` }));
      const { client, expectReloadOf, provider, session } = await open(replies, { thread: "main" });
      for (const text of ["One", "Two", "Three"]) await client.sendMessage({ text });
      await client.regenerate();
      await expectReloadOf(client);
      await client.sendMessage({ text: "Deux", messageId: client.messages[2].id });
      await expectReloadOf(client);
      expect(provider.requests.at(-1).text).toMatch(/One.*Answer 1.*Deux/s);
      expect(provider.requests.at(-1).text).not.toMatch(/Two|Three|Answer [2-4]/);
      await client.regenerate({ messageId: client.messages[1].id });
      await expectReloadOf(client);
      await client.sendMessage({ text: "Un", messageId: client.messages[0].id });
      await expectReloadOf(client);
      expect(outline(client.messages)).toEqual(["user: Un", "assistant: Answer 7."]);
      expect(provider.requests.at(-1).text).not.toMatch(/One|Answer/);
      expect(await session.threads()).toEqual([]);
    });

    it("keeps messages apart that say the same", async () => {
      const { client, expectReloadOf } = await open(Array.from({ length: 4 }, () => ({ text: "OK." })));
      for (let turn = 0; turn < 4; turn++) await client.sendMessage({ text: "Next" });
      await expectReloadOf(client);
      expect(client.messages).toHaveLength(8);
    });

    it("keeps what was shown of a stopped answer, and goes on", async () => {
      const hold = gate();
      const {
        client,
        load,
        open: tab,
        expectReloadOf,
      } = await open([{ text: "Once upon a time", hold: hold.opened }, { text: "Fine." }]);
      const sending = client.sendMessage({ text: "A story" });
      await vi.waitFor(() => expect(outline(client.messages)[1]).toMatch(/assistant: \w/));
      await Promise.all([client.stop(), sending]);
      const messages = await load();
      expect(outline(messages)).toEqual(outline(client.messages));
      expect(messages[1].id).toBe("answer-1");
      const reloaded = tab(messages);
      await reloaded.sendMessage({ text: "Shorter" });
      await expectReloadOf(reloaded);
      hold.open();
    });

    it.each([true, false])("takes the decision %s from a reloaded page, in the same message", async (approved) => {
      const execute = vi.fn(() => ({ paid: true }));
      const replies = [calls("pay"), { text: "Settled." }, { text: "Bye." }];
      const {
        client,
        load,
        open: tab,
        expectReloadOf,
      } = await open(replies, { tools: { pay: { execute, needsApproval: true } } });
      await client.sendMessage({ text: "Pay" });
      const reloaded = tab(await load());
      expect(outline(reloaded.messages)).toEqual(["user: Pay", "assistant: <pay approval-requested>"]);
      await reloaded.addToolApprovalResponse({ id: reloaded.messages[1].parts.at(-1).approval.id, approved });
      await reloaded.sendMessage();
      await expectReloadOf(reloaded);
      await reloaded.sendMessage({ text: "Thanks" });
      await expectReloadOf(reloaded);
      expect(outline(reloaded.messages)[1]).toBe(
        `assistant: <pay output-${approved ? "available" : "denied"}> Settled.`,
      );
      expect(execute).toHaveBeenCalledTimes(approved ? 1 : 0);
    });

    it.each([false, true])("runs an approved call whose schema changes its input, with saving %s", async (saves) => {
      const execute = vi.fn(() => "paid");
      const inputSchema = z.object({
        dollars: z.number().transform((dollars) => dollars * 100),
        payee: z.string(),
        currency: z.string().default("USD"),
      });
      const replies = [
        { calls: [{ name: "pay", input: { dollars: 5, payee: "Z-4711", note: "" } }] },
        { text: "Paid." },
      ];
      const tools = { pay: { execute, inputSchema, needsApproval: true } };
      const { client, load, open: tab, session, store } = await open(replies, { tools, saves });
      await client.sendMessage({ text: "Pay" });
      const reloaded = tab(await load());
      const [live, { input, approval }] = [client, reloaded].map(({ messages }) => messages[1].parts.at(-1));
      expect([input, approval.inputSchemaInput]).toEqual([live.input, live.approval.inputSchemaInput]);
      await reloaded.addToolApprovalResponse({ id: approval.id, approved: true });
      await reloaded.sendMessage();
      expect(outline(await load())).toEqual(["user: Pay", "assistant: <pay output-available> Paid."]);
      expect(execute.mock.calls.map(([given]) => given)).toEqual([{ dollars: 500, payee: "Z-4711", currency: "USD" }]);
      expect((await load())[1].parts).toContainEqual(expect.objectContaining({ type: "tool-pay", input }));

      await store.ledger.erase(session.id, (await eventsOf(session, "model.responded"))[0].seq);
      expect(JSON.stringify(await eventsOf(session, "custom"))).not.toContain("Z-4711");
    });

    it("takes the output of a tool that the page runs", async () => {
      const { client, load, expectReloadOf } = await open([calls("locate"), { text: "Oslo." }], {
        tools: { locate: {} },
      });
      await client.sendMessage({ text: "Where am I?" });
      await expectReloadOf(client);
      await client.addToolOutput({
        tool: "locate",
        toolCallId: (await load())[1].parts.at(-1).toolCallId,
        output: { lat: 60 },
      });
      await client.sendMessage();
      await expectReloadOf(client);
    });

    it("hides the rounds of Read", async () => {
      const replies = [{ calls: [READ] }, { calls: [READ, { name: "list", input: {} }] }, { text: "Done." }];
      const { client, expectReloadOf } = await open(replies, { tools: { list: () => "a" } });
      await client.sendMessage({ text: "Go" });
      await expectReloadOf(client);
      expect(outline(client.messages)[1]).toBe("assistant: <list output-available> Done.");
    });

    it("reloads metadata, data parts and a tool's own output once they are saved, and erases them with their message", async () => {
      const chart = {
        execute: () => ({ points: [1, 2, 3], owner: "Z-4711" }),
        toModelOutput: () => ({ type: "text", value: "Drawn." }),
      };
      const tools = { chart, pay: { execute: () => "paid", needsApproval: true } };
      const extra = (writer) => writer.write({ type: "data-status", id: "s", data: { step: "Q-0815" } });
      const { client, expectReloadOf, session, store } = await open([calls("chart"), calls("pay")], {
        tools,
        saves: true,
        extra,
      });
      await client.sendMessage({ text: "Draw", metadata: { sentAt: 1 } });
      await expectReloadOf(client);

      const { seq } = session;
      await saveUIMessages(session, client.messages);
      expect(session.seq).toBe(seq);
      const [[answer], [result]] = [
        await eventsOf(session, "model.responded"),
        await eventsOf(session, "tool.finished"),
      ];
      await store.ledger.erase(session.id, result.seq);
      await store.ledger.erase(session.id, answer.seq);
      await saveUIMessages(session, client.messages);
      expect(JSON.stringify([await eventsOf(session), await uiMessages(session)])).not.toMatch(/Z-4711|Q-0815/);
    });
  });

  it("keeps the ids of a chat that began without the ledger", async () => {
    const text = (id, role, words) => ({ id, role, parts: [{ type: "text", text: words }] });
    const { open, load } = await chat(major, [{ text: "Three." }]);
    const client = open([text("u1", "user", "One"), text("a1", "assistant", "1"), text("a2", "assistant", "2")]);
    await client.sendMessage({ id: "u2", role: "user", parts: [{ type: "text", text: "More" }] });
    expect((await load()).map(({ id }) => id)).toEqual(["u1", "a1", "a2", "u2", "answer-1"]);
  });

  it("edits a message that was recorded without an id", async () => {
    const { generate, open, load, expectReloadOf } = await chat(
      major,
      [{ text: "A." }, { text: "B." }],
      MODES["only the last message"],
    );
    await generate({ prompt: "One" });
    const client = open(await load());
    await client.sendMessage({ text: "Un", messageId: client.messages[0].id });
    await expectReloadOf(client);
    expect(outline(client.messages)).toEqual(["user: Un", "assistant: B."]);
  });

  it("gives the model the same prompt with the ids as without them", async () => {
    const { sdk, client, provider, bare } = await chat(
      major,
      [{ thinking: true, ...calls("list") }, { text: "A." }, { text: "B." }, { text: "B." }],
      {
        tools: { list: () => "a" },
        cache: false,
      },
    );
    await client.sendMessage({ text: "One" });
    await client.sendMessage({ text: "Two" });
    await sdk
      .generateText({
        model: bare,
        maxOutputTokens: 4000,
        messages: await sdk.convertToModelMessages(client.messages.slice(0, -1)),
      })
      .catch(() => {});
    const [through, direct] = provider.requests.slice(-2).map(({ body }) => body.messages);
    expect(provider.requests).toHaveLength(4);
    expect(through).toEqual(direct);
  });

  it("shows a call that was passed over as not run, so that the history can be sent again", async () => {
    const tools = { pay: { execute: () => "paid", needsApproval: true } };
    const { client, load, sdk, generate } = await chat(major, [calls("pay"), { text: "OK." }, { text: "Yes." }], {
      ...MODES["only the last message"],
      tools,
    });
    await client.sendMessage({ text: "Pay" });
    await client.sendMessage({ text: "Never mind" });
    const messages = await load();
    expect(messages[1].parts.at(-1)).toMatchObject({ state: "output-error", errorText: "[This call was not run.]" });
    const { text } = await generate({
      messages: [...(await sdk.convertToModelMessages(messages)), { role: "user", content: "Sure?" }],
    });
    expect(text).toBe("Yes.");
  });

  it("shows a request for approval that only the stream knew of, once it is saved", async () => {
    const { client, expectReloadOf } = await chat(major, [calls("pay")], {
      tools: { pay: { needsApproval: true } },
      saves: true,
    });
    await client.sendMessage({ text: "Pay" });
    expect(outline(client.messages)[1]).toBe("assistant: <pay approval-requested>");
    await expectReloadOf(client);
  });

  it("refuses a message without an id before anything is sent", async () => {
    const { sdk, generate, provider } = await chat(major, []);
    const messages = await sdk.convertToModelMessages(
      withMessageIds([{ role: "user", parts: [{ type: "text", text: "Hi" }] }]),
    );
    await expect(generate({ messages })).rejects.toThrow("Give each UI message an `id`");
    expect(provider.requests).toEqual([]);
  });
});
