import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { loadTokens, serve } from "@runledger/server";
import { Ajv2020 } from "ajv/dist/2020.js";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { expect, onTestFinished, vi } from "vitest";
import { scratch } from "../ledger/support.ts";
import { CLI } from "../support/cli.ts";
import { testStore } from "../support/harness.ts";

export const ALL = ["append", "read", "audit"];
export const secretOf = (name) => `secret-of-${name}-0123456789`;
export const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 });
export const at = (id, rest) => `/v1/sessions/${encodeURIComponent(id)}/${rest}`;

export function tokenFile(contents) {
  const path = join(scratch(), "tokens.json");
  writeFileSync(path, typeof contents === "string" ? contents : JSON.stringify(contents));
  return path;
}

export const withSecrets = (grants) => grants.map((grant) => ({ token: secretOf(grant.name), ...grant }));

let described: { document; ajv } | undefined;
/** The operations whose successful replies have been checked against the document. */
export const checked = new Set();

/** What the document finds wrong with a value, at a path of steps within it. */
export function faultsAt(steps, value) {
  const pointer = steps.map((step) => encodeURIComponent(String(step).replaceAll("/", "~1"))).join("/");
  const validate = described.ajv.getSchema(`api#/${pointer}/schema`);
  return validate(value) ? [] : validate.errors;
}

/** A reply must be as the document says, and so must a request that was accepted. */
function checkExchange(method, target, sent, { status, headers, body }) {
  const { paths } = described.document;
  const matches = (path) => new RegExp(`^${path.replace(/\{\w+\}/g, "[^/]+")}$`).test(new URL(target).pathname);
  const path = Object.keys(paths).find((each) => matches(each) && paths[each][method]);
  const [known, verb] = path ? [path, method] : ["/ledger/health", "get"];
  const operation = paths[known][verb];
  const response = path && status in operation.responses ? status : "default";
  const [type] = headers.get("content-type").split(";");
  expect(faultsAt(["paths", known, verb, "responses", response, "content", type], body)).toEqual([]);
  if (status !== 200) return;
  checked.add(operation.operationId);
  if (sent) expect(faultsAt(["paths", path, method, "requestBody", "content", "application/json"], sent)).toEqual([]);
}

function clientOf(url, token) {
  const authorization = token === undefined ? {} : { authorization: `Bearer ${token}` };
  const call = async (method, path, sent, headers = {}) => {
    const target = `${url}/ledger${path}`;
    const response = await fetch(target, {
      method,
      headers: { ...authorization, ...(sent && { "content-type": "application/json" }), ...headers },
      body: Buffer.isBuffer(sent) ? sent : JSON.stringify(sent),
    });
    const isJson = response.headers.get("content-type").includes("json");
    const reply = {
      status: response.status,
      headers: response.headers,
      body: await response[isJson ? "json" : "text"](),
    };
    checkExchange(method, target, sent, reply);
    return reply;
  };
  return {
    get: (path, headers) => call("get", path, undefined, headers),
    post: (path, body, headers) => call("post", path, body, headers),
    /** The body of a reply that must be a success. With `body`, it is a POST. */
    async ok(path, body) {
      const reply = await call(body ? "post" : "get", path, body);
      expect(reply.status, JSON.stringify(reply.body)).toBe(200);
      return reply.body;
    },
    async subscribe(path, headers = {}) {
      const stop = new AbortController();
      onTestFinished(() => stop.abort());
      const response = await fetch(`${url}/ledger${path}`, {
        headers: { ...authorization, ...headers },
        signal: stop.signal,
      });
      expect([response.status, response.headers.get("content-type")]).toEqual([200, "text/event-stream"]);
      const stream = {
        messages: [],
        comments: 0,
        stop: () => stop.abort(),
        seqs: () => stream.messages.map(({ id }) => Number(id)),
      };
      const parser = new EventSourceParserStream({ onComment: () => stream.comments++ });
      const collect = new WritableStream({ write: (message) => void stream.messages.push(message) });
      const piped = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(parser).pipeTo(collect);
      return Object.assign(stream, {
        ended: piped.then(
          () => "ended",
          () => "cut",
        ),
      });
    },
  };
}

/** A server in this process, on a real store. `as(name)` is a client with the token of one of `grants`. */
export async function testServer({ grants, wrap, store: given, ...options } = {}) {
  const store = given ?? (await testStore({ wrap }));
  const logs = [];
  const tokens = grants && (await loadTokens(tokenFile(withSecrets(grants))));
  const server = await serve(store.ledger, {
    host: "127.0.0.1",
    port: 0,
    log: (entry) => logs.push(entry),
    tokens,
    inspectorFolder: join(CLI, "../inspector"),
    ...options,
  });
  let closing: Promise<void> | undefined;
  const close = () => {
    closing ??= server.close();
    return closing;
  };
  onTestFinished(close);
  const { url } = server;
  if (!described) {
    const document = await (await fetch(`${url}/ledger/openapi.json`)).json();
    described = { document, ajv: new Ajv2020({ strict: false, validateFormats: false }).addSchema(document, "api") };
  }
  return {
    store,
    ledger: store.ledger,
    url,
    logs,
    close,
    api: clientOf(url),
    as: (name) => clientOf(url, secretOf(name)),
  };
}

/** The built command on a free port, for a test that is not about its own token. */
export function spawnServer(store, ...flags) {
  return spawnServe(store, flags.includes("--tokens") ? flags : ["--no-auth", ...flags]);
}

/** The built command, serving a store on a free port. It gives what that printed. */
export async function spawnServe(store, flags = []) {
  const args = [CLI, "serve", "--port", "0", "--json", "--store", store, ...flags];
  const child = spawn(process.execPath, args);
  onTestFinished(() => child.kill("SIGKILL"));
  const log = child.stderr.setEncoding("utf8").toArray();
  const printed = JSON.parse((await once(child.stdout, "data"))[0]);
  /** Ends it as an operator would, and gives its log. */
  const stop = async () => {
    child.kill("SIGTERM");
    expect(await once(child, "close")).toEqual([0, null]);
    return (await log).join("");
  };
  return { ...printed, stop };
}

/** A request with exactly this target and these headers, which fetch would not send. */
export async function raw(url, path, headers = {}, method = "GET") {
  const [response] = await once(request(url, { path, headers, method }).end(), "response");
  return response.resume();
}

/** A status with its error's code. */
export const outcome = ({ status, body }) => [status, body.error?.code];

/** Stores in which `store`'s method is replaced by what `replace` makes of it. */
export function intercept(store, method, replace) {
  return (stores) => {
    stores[store][method] = replace(stores[store][method].bind(stores[store]));
    return stores;
  };
}
