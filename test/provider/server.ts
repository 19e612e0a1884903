import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as pause } from "node:timers/promises";
import { Provider } from "./direct.ts";
import type { Step } from "./engine.ts";
import { textOf } from "./prompt.ts";
import { fields } from "./rules/checks.ts";
import type { Dialect, HttpError } from "./types.ts";

// Lets the client read what was written before a break, or before an error that it only knows as a chunk of its own.
const SETTLE_MS = 25;

const ROUTES: [RegExp, Dialect][] = [
  [/\/messages$/, "anthropic"],
  [/\/chat\/completions$/, "openai-chat"],
  [/\/responses(\/compact)?$/, "openai-responses"],
  [/\/models\/(?<model>[^/:]+):(generateContent|streamGenerateContent)$/, "gemini"],
];

export class HttpProvider extends Provider {
  /** The base URL for Anthropic's and Google's clients. OpenAI's takes it with or without `/v1`. */
  url = "";
  /** What becomes of the connection once a whole stream has been written. */
  afterStream = (response: ServerResponse): unknown => response.end();
  readonly #server = createServer((request, response) => {
    this.#serve(request, response).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else
        sendJson(response, { status: 500, body: { error: { message: `The test provider threw: ${String(error)}` } } });
    });
  });

  async listen(): Promise<this> {
    // A client that is slow between requests must not meet a socket that is just closing.
    this.#server.keepAliveTimeout = 0;
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${textOf(fields(this.#server.address()).port)}`;
    return this;
  }

  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    this.#server.closeAllConnections();
    await closed;
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const client = new AbortController();
    let dying = false;
    response.on("close", () => {
      if (!response.writableEnded && !dying) client.abort();
    });
    const die = (): void => {
      dying = true;
      response.destroy();
    };
    const { pathname, searchParams } = new URL(request.url ?? "/", this.url);
    const raw = await text(request);
    const [pattern, dialect] = ROUTES.find(([route]) => route.test(pathname)) ?? [];
    if (!pattern || !dialect || request.method !== "POST") {
      const error = { type: "not_found_error", message: `No route for ${request.method} ${pathname}` };
      return sendJson(response, { status: 404, body: { error } });
    }
    const body = parse(raw);
    const headers = Object.fromEntries(Object.entries(request.headers).map(([name, value]) => [name, String(value)]));
    const answer = await this.answer({
      ...{ dialect, body, raw, headers },
      http: true,
      purpose: headers["runledger-purpose"],
      model: pattern.exec(pathname)?.groups?.model,
      stream: dialect === "gemini" ? pathname.endsWith(":streamGenerateContent") : fields(body).stream === true,
      compact: pathname.endsWith("/compact"),
      signal: client.signal,
    });
    if (answer.kind === "json") return sendJson(response, { status: 200, body: answer.response });
    if (answer.kind === "error") return sendJson(response, answer.error);
    if (answer.kind === "die") return die();
    const asArray = dialect === "gemini" && searchParams.get("alt") !== "sse";
    const ended = await (asArray ? sendArray(response, answer.steps) : sendEvents(response, dialect, answer.steps));
    if (ended) return void this.afterStream(response);
    await pause(SETTLE_MS);
    die();
  }
}

function parse(raw: string): unknown {
  try {
    return JSON.parse(raw);
  } catch {
    return undefined;
  }
}

function sendJson(response: ServerResponse, { status, body, headers }: HttpError): void {
  const type = typeof body === "object" ? "application/json" : "text/plain";
  response.writeHead(status, { "content-type": type, ...headers }).end(textOf(body));
}

/** False when the stream dies. */
async function sendEvents(response: ServerResponse, dialect: Dialect, steps: AsyncIterable<Step>): Promise<boolean> {
  response.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-cache" }).flushHeaders();
  let failed = false;
  for await (const step of steps) {
    if (step.kind === "die") return false;
    const { event } = step;
    failed = step.kind === "error";
    if (failed && dialect === "gemini") {
      // Gemini's error is bare JSON, not an event.
      await pause(SETTLE_MS);
      response.write(textOf(event));
    } else response.write(`${event.type ? `event: ${textOf(event.type)}\n` : ""}data: ${textOf(event)}\n\n`);
  }
  if (dialect === "openai-chat" && !failed) response.write("data: [DONE]\n\n");
  return true;
}

/** Without `alt=sse`, Gemini streams one JSON array. */
async function sendArray(response: ServerResponse, steps: AsyncIterable<Step>): Promise<boolean> {
  response.writeHead(200, { "content-type": "application/json" }).write("[");
  let separator = "";
  for await (const step of steps) {
    if (step.kind === "die") return false;
    response.write(separator + textOf(step.event));
    separator = ",\n";
  }
  response.write("]");
  return true;
}
