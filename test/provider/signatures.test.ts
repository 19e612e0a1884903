import { describe, expect, test } from "vitest";
import { createProvider } from "./index.ts";

const script = ({ compact }) =>
  compact
    ? { text: "The gist." }
    : {
        thinking: true,
        calls: [
          { name: "t", input: {} },
          { name: "t", input: { n: 2 } },
        ],
      };
const hi = { role: "user", content: "hi" };

describe("Anthropic thinking", () => {
  async function session(options) {
    const provider = createProvider({ binding: true, script, ...options });
    const body = {
      model: "m",
      system: "s",
      tools: [{ name: "t", input_schema: { type: "object" } }],
      messages: [{ ...hi }],
    };
    const step = async () => {
      const { content } = await provider.send("anthropic", body);
      const results = content.slice(1).map(({ id }) => ({ type: "tool_result", tool_use_id: id, content: "r" }));
      body.messages.push({ role: "assistant", content }, { role: "user", content: results });
    };
    for (let count = 0; count < 3; count++) await step();
    const blocks = (index) => body.messages[index].content;
    const strip = (...indexes) => indexes.map((index) => blocks(index).shift());
    return { provider, body, step, blocks, strip, edit: () => Object.assign(blocks(2)[0], { content: "pruned" }) };
  }

  test.each([
    ["the system prompt changes", 1, ({ body }) => Object.assign(body, { system: "z" })],
    ["the tools change", 1, ({ body }) => body.tools.pop()],
    ["a result is replaced", 3, ({ edit }) => edit()],
    ["only the first invalid block is removed", 5, ({ edit, strip }) => [edit(), strip(3)]],
    ["a block in the middle is omitted", 5, ({ strip }) => strip(3)],
  ])("is refused when %s", async (_, index, change) => {
    const made = await session();
    change(made);
    await expect(made.step()).rejects.toThrow(
      new RegExp(`messages.${index}.content.0.*bound to a different conversation`),
    );
    made.provider.options.binding = false;
    await made.step();
  });

  test.each([
    ["a cache marker moves", ({ blocks }) => Object.assign(blocks(2)[0], { cache_control: { type: "ephemeral" } })],
    ["a string becomes a text block", ({ body }) => Object.assign(body, { system: [{ text: "s", type: "text" }] })],
    ["a leading run is dropped", ({ strip }) => strip(1, 3)],
    ["the thinking after an edit is removed", ({ edit, strip }) => [edit(), strip(3, 5)]],
  ])("holds when %s", async (_, change) => {
    const made = await session();
    change(made);
    await made.step();
    await made.step();
    expect(made.provider.requests.map(({ status }) => status)).toEqual(Array(5).fill(200));
  });

  test("another model's blocks, and mismatches under drop_block, are dropped unread", async () => {
    const { provider, body, edit } = await session();
    await provider.send("anthropic", { ...body, model: "other" });
    expect(provider.requests.at(-1).text).not.toContain("think");
    edit();
    const thinking = { type: "adaptive", block_binding: { prefix_mismatch_behavior: "drop_block" } };
    const headers = { "anthropic-beta": "thinking-binding-controls-2026-08-01" };
    const response = await provider.send("anthropic", { ...body, thinking }, { headers });
    expect(response.input_transformations.map(({ path }) => path)).toEqual([
      "messages.3.content.0",
      "messages.5.content.0",
    ]);
  });

  test("a foreign signature passes only on request, and altered or revoked thinking never does", async () => {
    const { provider, body, blocks, step } = await session();
    await expect(createProvider().send("anthropic", body)).rejects.toThrow("Invalid `signature`");
    await createProvider({ foreignSignatures: "accept", binding: true }).send("anthropic", body);
    provider.options.foreignSignatures = "accept";
    blocks(5)[0].thinking += "!";
    await expect(step()).rejects.toThrow("messages.5.content.0: Invalid");
    provider.revoke([blocks(3)[0].signature]);
    await expect(step()).rejects.toThrow("messages.3.content.0: Invalid");
  });

  test("redacted thinking is bound too, and its data is not text", async () => {
    const { provider, blocks, edit, step } = await session({
      script: (request) => ({ ...script(request), redacted: true }),
    });
    expect(provider.requests.at(-1).text).not.toContain(blocks(1)[0].data);
    edit();
    await expect(step()).rejects.toThrow("different conversation");
  });

  test("a tail keeps its thinking behind a compaction block, if both are unchanged", async () => {
    const { provider, body } = await session();
    const { content } = await provider.send(
      "anthropic",
      { ...body, messages: body.messages.slice(0, 3) },
      { compact: true },
    );
    const send = (block, from) =>
      provider.send("anthropic", {
        ...body,
        messages: [{ role: "user", content: [block] }, ...body.messages.slice(from)],
      });
    const code = (error_code) => ({ error: { error: { details: { error_code } } } });
    await send(content[0], 3);
    await expect(send(content[0], 5)).rejects.toThrow("different conversation");
    await expect(send({ ...content[0], content: "Else." }, 3)).rejects.toMatchObject(
      code("compaction_content_mismatch"),
    );
    provider.revoke();
    await expect(send(content[0], 3)).rejects.toMatchObject(code("compaction_signature_invalid"));
  });
});

describe("Responses reasoning", () => {
  async function session(store) {
    const provider = createProvider({ script });
    const { output } = await provider.send("openai-responses", { input: [hi], store });
    const send = (items, model) => {
      const calls = items.map((item) => output.find(({ id }) => id === item.id) ?? item).filter((item) => item.call_id);
      const results = calls.map(({ call_id }) => ({ type: "function_call_output", call_id, output: "r" }));
      return provider.send("openai-responses", { input: [hi, ...items, ...results], store }, { model });
    };
    return { provider, output, send };
  }

  test("a response's items stay together, or lose their ids", async () => {
    const { output, send } = await session(false);
    await expect(send([output[0], output[2]])).rejects.toThrow("required following item");
    await expect(send(output.slice(1))).rejects.toThrow("required 'reasoning' item");
    await send(output.slice(1).map(({ id: _, ...item }) => item));
  });

  test("a call that follows its reasoning is known by its call id", async () => {
    const provider = createProvider({ script: () => ({ thinking: true, calls: [{ name: "ls", input: {} }] }) });
    const send = (...items) => provider.send("openai-responses", { input: [hi, ...items] }, { model: "gpt-5.2" });
    const [reasoning, { id: _, ...call }] = (await send()).output;
    const step = (call_id) =>
      send(reasoning, { ...call, call_id }, { type: "function_call_output", call_id, output: "r" });
    await step(call.call_id);
    await expect(step("call_other")).rejects.toThrow("required following item");
  });

  test("encrypted content fails for another model, another provider, and once revoked", async () => {
    const { provider, output, send } = await session(false);
    const invalid = { status: 400, code: "invalid_encrypted_content" };
    await send(output);
    await expect(send(output, "other")).rejects.toMatchObject(invalid);
    await expect((await session(false)).send(output)).rejects.toMatchObject(invalid);
    provider.revoke();
    await expect(send(output)).rejects.toMatchObject(invalid);
  });

  test("references find stored items only", async () => {
    const { provider, output, send } = await session(true);
    await send(output.map(({ id }) => ({ type: "item_reference", id })));
    expect(provider.requests[1].lastResults).toMatchObject([{ name: "t" }, { name: "t" }]);
    await expect(send([{ type: "item_reference", id: "msg_gone" }])).rejects.toMatchObject({ status: 404 });
  });

  test("a compaction's input must fit, and its item can be revoked", async () => {
    const provider = createProvider({ script });
    const compact = () => provider.send("openai-responses", { input: "one two" }, { compact: true });
    const { output } = await compact();
    provider.revoke();
    await expect(provider.send("openai-responses", { input: output })).rejects.toMatchObject({
      code: "invalid_encrypted_content",
    });
    provider.options.window = 1;
    await expect(compact()).rejects.toMatchObject({ code: "context_length_exceeded" });
  });
});

test("Gemini 3 wants its own signature, or the stand-in, on the current turn's first call", async () => {
  const provider = createProvider({ script });
  const user = { role: "user", parts: [{ text: "hi" }] };
  const { candidates } = await provider.send("gemini", { contents: [user] }, { model: "gemini-3-pro" });
  const [, { thoughtSignature: issued, ...first }, second] = candidates[0].content.parts;
  const results = { role: "user", parts: Array(2).fill({ functionResponse: { name: "t", response: {} } }) };
  const send = (thoughtSignature, model = "gemini-3-pro", later = []) => {
    const contents = [user, { role: "model", parts: [{ ...first, thoughtSignature }, second] }, results, ...later];
    return provider.send("gemini", { contents }, { model });
  };
  await send(issued);
  await send("skip_thought_signature_validator");
  await send(undefined, "gemini-2.5-pro");
  await send(undefined, undefined, [{ role: "model", parts: [{ text: "ok" }] }, user]);
  await expect(send(undefined)).rejects.toThrow("missing a `thought_signature`");
  await expect(send("AAAA")).rejects.toThrow("Corrupted");
  await expect(send(issued, "gemini-3-flash")).rejects.toThrow("Corrupted");
});
