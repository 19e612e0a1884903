import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { GoogleGenAI } from "@google/genai";
import { guardTool } from "@runledger/adapters/fetch";
import { expect, test, vi } from "vitest";
import { PARAMS } from "../support/driver.ts";
import { eventsOf, png } from "../support/harness.ts";
import { fetchWorld, parameters } from "./fetch-clients.ts";

const messages = [{ role: "user" as const, content: "Go." }];
const ls = (path) => ({ name: "ls", input: { path } });

function runTools({ anthropic, session }, tool, params = {}) {
  const run = guardTool(session, "ls", tool);
  const tools = [{ name: "ls", input_schema: parameters, parse: (input) => input, run }];
  return anthropic.beta.messages.toolRunner({ ...PARAMS.anthropic, thread: false, messages, tools, ...params });
}

test("a start that cannot be recorded stops the run before any tool", async () => {
  const world = await fetchWorld([{ calls: [ls("a"), ls("b")] }]);
  const tool = vi.fn(() => "files");
  world.disk.full = "tool.started";
  await expect(runTools(world, tool).runUntilDone()).rejects.toMatchObject({ status: 500 });
  expect(tool).not.toHaveBeenCalled();
  expect(world.provider.requests).toHaveLength(1);
});

test("a tool's exception goes to the model with Anthropic's runner, and ends the run with OpenAI's", async () => {
  const fail = () => {
    throw new Error("No such folder");
  };
  const world = await fetchWorld([{ calls: [ls("a")] }]);
  await runTools(world, fail);
  expect(world.provider.requests[1].lastResults[0].text).toContain("No such folder");

  const { openai, session } = await fetchWorld([{ calls: [ls("a")] }]);
  const tool = { name: "ls", description: "Lists.", parameters, function: guardTool(session, "ls", fail) };
  const tools = [{ type: "function" as const, function: tool }];
  const runner = openai.chat.completions.runTools({ ...PARAMS["openai-chat"], messages, tools });
  await expect(runner.done()).rejects.toThrow("No such folder");
});

test("a call is found by its id or its arguments, and does not run again once it is over", async () => {
  const { ask, session } = await fetchWorld([{ calls: [ls("a"), { ...ls("a"), id: "second" }, ls("b")] }]);
  await ask("openai-chat", ["Go."]);
  const tool = vi.fn((_input, { idempotencyKey }) => `call ${idempotencyKey.at(-1)}`);
  const guarded = guardTool(session, "ls", tool);
  for (let times = 0; times < 2; times++) {
    expect(await guarded('{"path":"b"}')).toBe("call 2");
    expect(await guarded({ path: "a" }, { id: "second" })).toBe("call 1");
  }
  expect(tool).toHaveBeenCalledTimes(2);
});

test("an image that a guarded tool returns reaches the model as an image", async () => {
  const world = await fetchWorld([{ calls: [ls("a")] }]);
  const source = { type: "base64", media_type: "image/png", data: png(8, 8).data.toString("base64") };
  await runTools(world, () => [{ type: "image", source }]);
  const result = { type: "tool_result", content: [{ type: "image", source }] };
  expect(world.provider.requests[1].body.messages).toMatchObject([{}, {}, { content: [result] }]);
});

test("a guarded tool that is started while the answer streams waits until its call is recorded", async () => {
  const world = await fetchWorld([{ calls: [ls("a"), ls("b")] }]);
  await runTools(world, ({ path }) => `in ${path}`, { stream: true, runToolsEagerly: true });
  expect(world.provider.requests[1].lastResults).toMatchObject([{ text: "in a" }, { text: "in b" }]);
  expect(await eventsOf(world.session, "tool.started")).toHaveLength(2);
});

test("Google's automatic function calling runs a guarded tool from a stream", async () => {
  const { provider, fetch, session } = await fetchWorld([{ thinking: true, text: "Listing.", calls: [ls("a")] }]);
  const guarded = guardTool(session, "ls", () => "files");
  const tool = {
    tool: async () => ({ functionDeclarations: [{ name: "ls" }] }),
    callTool: async ([call]) => [
      { functionResponse: { id: call.id, name: call.name, response: { output: await guarded(call.args, call) } } },
    ],
  };
  const { models } = new GoogleGenAI({ apiKey: "test", httpOptions: { baseUrl: provider.url, fetch } });
  const params = { ...PARAMS.gemini, contents: "Go.", config: { tools: [tool] } };
  for await (const _chunk of await models.generateContentStream(params));
  expect(provider.requests[1].lastResults[0].text).toContain("files");
  expect(await eventsOf(session, "tool.started", "context.rewound")).toMatchObject([{ type: "tool.started" }]);
});

test("a guarded tool runs once under Anthropic's runner with its thread on, whose requests cannot be fitted", async () => {
  const world = await fetchWorld([{ calls: [ls("a")] }]);
  await runTools(world, () => "files", { thread: undefined, max_iterations: 1 }).runUntilDone();
  expect(world.provider.requests[0].body.thread).toBeDefined();
  expect(await eventsOf(world.session, "model.requested", "tool.finished")).toMatchObject([
    { payload: { unfitted: { reason: "thread" } } },
    { payload: { content: "files" } },
  ]);
});

test("the example runs its tool and prints the answer, and asks for a key if it has none", async () => {
  const { provider, store } = await fetchWorld([{ calls: [{ name: "list_files", input: {} }] }]);
  const env = { ...process.env, OPENAI_BASE_URL: `${provider.url}/v1`, RUNLEDGER_STORE: store.dir };
  const run = (OPENAI_API_KEY) =>
    promisify(execFile)(process.execPath, ["examples/fetch.mjs"], { env: { ...env, OPENAI_API_KEY } });
  expect((await run("test")).stdout).toBe("Done.\n");
  expect(provider.requests[1].lastResults[0].text).toContain("package.json");
  await expect(run("")).rejects.toThrow("Set OPENAI_API_KEY");
});

test("an approval function that throws fails only its own call, which can be asked about again", async () => {
  const { ask, session } = await fetchWorld([{ calls: [ls("a")] }]);
  await ask("openai-chat", ["Go."]);
  const error = new Error("The prompt was closed.");
  const approval = vi.fn().mockRejectedValueOnce(error).mockResolvedValue(true);
  const guarded = guardTool(session, "ls", () => "files", { approval });
  await expect(guarded({ path: "a" })).rejects.toBe(error);
  expect(await guarded({ path: "a" })).toBe("files");
  expect((await ask("openai-chat", ["Next."])).text).toBe("Done.");
});
