import { spawn } from "node:child_process";
import { once } from "node:events";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OlderClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OlderTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { pageContent, readToolDefinition } from "@runledger/runtime";
import { expect, onTestFinished, test } from "vitest";
import { CLI, cli } from "../support/cli.ts";
import { pagesOf, png, refOf, testSession, toolStep, work } from "../support/harness.ts";

const argsFor = (store) => [CLI, "mcp", "--session", "s", "--store", store.dir];

test.each([
  [2, Client, StdioClientTransport],
  [1, OlderClient, OlderTransport],
])("version %i of the official client gets the same Read as a model does", async (_, Kind, Transport) => {
  const { store, session } = await testSession({ window: 20_000 });
  const client = new Kind({ name: "test", version: "1" });
  const errors = [];
  client.onerror = (error) => errors.push(error);
  await client.connect(new Transport({ command: process.execPath, args: argsFor(store) }));
  onTestFinished(() => client.close());
  const read = (ref) => client.callTool({ name: "Read", arguments: { ref } });

  const { parameters: inputSchema, ...definition } = readToolDefinition();
  expect((await client.listTools()).tools).toMatchObject([
    { ...definition, inputSchema, annotations: { readOnlyHint: true } },
  ]);
  expect(await read("ledger://nowhere")).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining("invalid_ref") }],
  });
  expect(await read(7)).toMatchObject({ isError: true });

  // All of this is appended after the server has started.
  const [result] = await work(session, 1, 6000);
  const pages = [];
  for (let ref = refOf(result); ref; ref = /\[Continues at (\S+)\]$/.exec(pages.at(-1)[0].text)?.[1])
    pages.push((await read(ref)).content);
  expect(pages.length).toBeGreaterThan(1);
  expect(pages).toEqual((await pagesOf(session, refOf(result))).map(pageContent));

  const media = ["image/png", "audio/wav", "application/pdf"].map((mediaType) => ({ ...png(2, 2), mediaType }));
  const { results } = await toolStep(
    session,
    media.map((part) => [part]),
  );
  const data = media[0].data.toString("base64");
  expect(await Promise.all(results.map(async (each) => (await read(refOf(each))).content[1]))).toEqual([
    { type: "image", mimeType: "image/png", data },
    { type: "audio", mimeType: "audio/wav", data },
    { type: "resource", resource: { uri: refOf(results[2]), mimeType: "application/pdf", blob: data } },
  ]);

  const large = await toolStep(session, [[{ ...media[2], data: Buffer.alloc(8 * 1024 * 1024) }]]);
  expect((await read(refOf(large.results[0]))).content[1].text).toContain("too large for an MCP message");
  expect(errors).toEqual([]);
});

test("it writes nothing but protocol, outlives a bad line, and exits when its input ends", async () => {
  const { store } = await testSession();
  const child = spawn(process.execPath, argsFor(store));
  onTestFinished(() => child.kill("SIGKILL"));
  let output = "";
  child.stdout.on("data", (data) => {
    output += data;
  });
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  child.stdin.write(`not json\n${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`);
  await once(child.stdout, "data");
  child.stdin.end();
  expect(await once(child, "close")).toEqual([0, null]);
  expect(JSON.parse(output)).toMatchObject({ id: 1, result: { serverInfo: { name: "runledger" } } });
});

test("--max-bytes sets the size of a page, of a session whose id looks like a flag", async () => {
  const { store } = await testSession();
  const [result] = await work(await store.ledger.session("--json ../x"), 1, 200);
  const client = new Client({ name: "test", version: "1" });
  const args = [CLI, "mcp", "--session=--json ../x", "--store", store.dir, "--max-bytes", "256"];
  await client.connect(new StdioClientTransport({ command: process.execPath, args }));
  onTestFinished(() => client.close());
  const texts = [];
  for (let ref = refOf(result); ref; ) {
    const [{ text }] = (await client.callTool({ name: "Read", arguments: { ref } })).content;
    const [, page, next] = /^(.*?)(?:\n\[Continues at (\S+)\])?$/s.exec(text);
    texts.push(page);
    ref = next;
  }
  expect(texts.join("")).toBe(result.text);
  expect(Math.max(...texts.map(({ length }) => length))).toSatisfy((length) => length > 128 && length <= 256);
  for (const bytes of ["255", "65537"])
    expect(cli(store.dir, ["mcp", "--session", "s", "--max-bytes", bytes], "")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("256 to 65536"),
    });
});

test("a message that never ends stops the server, which names the limit and fails", async () => {
  const { store } = await testSession();
  const child = spawn(process.execPath, ["--max-old-space-size=96", ...argsFor(store)]);
  onTestFinished(() => child.kill("SIGKILL"));
  const errors = child.stderr.setEncoding("utf8").toArray();
  // The input stays open, and what the server leaves unread breaks the pipe.
  child.stdin.on("error", () => {}).write(Buffer.alloc(11 * 2 ** 20, "x"));
  expect(await once(child, "close")).toEqual([2, null]);
  expect((await errors).join("")).toMatch(/over the limit of 10485760 bytes.*limit_exceeded/);
});

test("a session that does not exist is refused at the start", async () => {
  const { store } = await testSession();
  expect(cli(store.dir, ["mcp", "--session", "t"], "")).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining("session_not_found"),
  });
});
