import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { LIMITS } from "@runledger/events";
import { expect, onTestFinished, test, vi } from "vitest";
import { MAX_HEADER_BYTES } from "../../apps/server/src/body.ts";
import { MAX_QUERY_LENGTH } from "../../packages/context/src/read/refs.ts";
import { say, scratch } from "../ledger/support.ts";
import { at, outcome, spawnServer, testServer } from "../server/support.ts";
import { CLI } from "../support/cli.ts";
import { nestedText } from "./support.ts";

/** Expanding any of these inputs would take many times this. */
const CAP = "--max-old-space-size=192";
const MIB = 2 ** 20;

test("the library refuses what is far past a limit within a small heap", () => {
  const args = [CAP, join(import.meta.dirname, "capped.mjs"), scratch()];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
  expect(status, stderr).toBe(0);
  expect(JSON.parse(stdout)).toEqual({
    "text that its escapes make six times as long": "limit_exceeded",
    "one text used many times": "limit_exceeded",
    "a million wrong parts": "invalid_event",
    "a batch of ten gigabytes": "limit_exceeded",
    "an endless answer": "limit_exceeded",
    "an endless stream": "limit_exceeded",
    "a bottomless answer": "limit_exceeded",
    "an endless answer to the fetch adapter": "limit_exceeded",
    "a tool's result that expands without end": "[The rest of this output could not be stored: it is too large.]",
  });
});

/** Sends chunks with no Content-Length, until they end or an answer comes. */
async function postChunked(url, chunks) {
  const sending = request(url, { method: "POST", headers: { "content-type": "application/json" } });
  Readable.from(chunks).pipe(sending);
  const [response] = await once(sending, "response");
  sending.on("error", () => {});
  const body = await json(response);
  sending.destroy();
  return { status: response.statusCode, body };
}

function* endless() {
  for (const chunk = Buffer.alloc(MIB, " "); ; ) yield chunk;
}

test("the API and the gateway refuse endless and bottomless bodies within a small heap, and go on", async () => {
  const upstream = await testServer();
  vi.stubEnv("NODE_OPTIONS", CAP);
  onTestFinished(() => vi.unstubAllEnvs());
  const { url, stop } = await spawnServer(scratch(), "--upstream", upstream.url);
  const [sessions, gateway] = [`${url}/ledger/v1/sessions`, `${url}/s/s/v1/chat/completions`];
  expect((await postChunked(sessions, ['{"id":"s"}'])).status).toBe(200);
  for (const target of [sessions, gateway]) {
    expect((await postChunked(target, endless())).body.error.message).toContain(`${LIMITS.textBytes} bytes`);
    expect((await postChunked(target, ["[".repeat(20 * MIB)])).body.error.message).toContain("levels of nesting");
  }
  const many = await postChunked(`${sessions}/s/events`, [`{"events":[${"0,".repeat(2e6)}0]}`]);
  expect(outcome(many)).toEqual([413, "limit_exceeded"]);
  expect(upstream.logs.filter(({ method }) => method === "POST")).toEqual([]);
  await stop();
});

test.each([
  ["a log's line", '{"role":"user","content":"Hello."}\n{"role":"user","content":"'],
  ["an array's message", '[\n{"role":"user","content":"'],
])("%s that unpacks to 20 GB is refused at the limit, within a small heap", (_, start) => {
  const store = join(scratch(), "store");
  // Gzip files may be joined, which makes a huge one cheap to write.
  const input = Buffer.concat([gzipSync(start), ...Array(5000).fill(gzipSync(Buffer.alloc(4 * MIB, "x")))]);
  const { status, stderr } = spawnSync(process.execPath, [CAP, CLI, "import", "-", "--store", store], {
    input,
    encoding: "utf8",
    timeout: 100_000,
  });
  expect([status, stderr, existsSync(store)]).toEqual([
    2,
    expect.stringMatching(/line 2. the record is over the limit of 209715200 bytes/),
    false,
  ]);
});

test("a chunked body may reach the limit on size or on nesting, but not pass it", async () => {
  const { url } = await testServer({ maxBodyBytes: 5000 });
  const post = async (text) => outcome(await postChunked(`${url}/ledger/v1/sessions`, text.match(/.{1,999}/g)));
  expect(await post('{"id":"s"}'.padEnd(5000))).toEqual([200, undefined]);
  expect(await post('{"id":"s"}'.padEnd(5001))).toEqual([413, "limit_exceeded"]);
  // It is parsed, and is then no object.
  expect(await post(nestedText(LIMITS.textDepth))).toEqual([400, "invalid_input"]);
  expect(await post(nestedText(LIMITS.textDepth + 1))).toEqual([413, "limit_exceeded"]);
  expect(await post(JSON.stringify({ id: "s", metadata: { text: `\\"${"[".repeat(2000)}` } }))).toEqual([
    200,
    undefined,
  ]);
});

test("the longest id and the longest search fit in one URL", async () => {
  const { api, url } = await testServer();
  const [id, query] = ["語".repeat(LIMITS.nameLength), "語".repeat(MAX_QUERY_LENGTH)];
  await api.ok("/v1/sessions", { id });
  await api.ok(at(id, "events"), { events: [say(query)] });
  const search = (text) => api.get(at(id, `read?ref=${encodeURIComponent(`ledger://search?q=${text}`)}`));
  expect((await search(query)).body.text).toContain("ledger://history/2");
  expect(outcome(await search(`${query}語`))).toEqual([400, "invalid_ref"]);
  expect((await fetch(`${url}/${"x".repeat(MAX_HEADER_BYTES)}`)).status).toBe(431);
});
