import { bodyText, parseAnswerText, readAnswer } from "@runledger/formats";
import type { SendInfo } from "@runledger/runtime";
import { isOwnHeader } from "../core/names.ts";
import { watched } from "../core/watch.ts";
import type { Incoming } from "./incoming.ts";

/** What the provider last replied to a request of the agent's. A stream has no `text`. */
export interface Reply {
  status: number;
  statusText: string;
  headers: Headers;
  text?: string;
}

/** Headers about one connection's bytes. They would be wrong for the body that is sent on. */
const STALE_HEADERS = ["content-length", "content-encoding", "transfer-encoding", "connection", "keep-alive"];

const EVENTS = "text/event-stream";

function fresh(headers: Headers): Headers {
  const copy = new Headers(headers);
  for (const [name] of headers) if (STALE_HEADERS.includes(name) || isOwnHeader(name)) copy.delete(name);
  return copy;
}

/** Sends every provider request for one client call (rounds, retries, summaries) to its URL, with its headers. */
export class Upstream {
  reply: Reply | undefined;
  /** The ledger does not repeat the latest request, so a failure is the client's to retry. */
  isOnce: boolean | undefined;
  readonly #incoming: Incoming;
  readonly #fetch: typeof fetch;
  #sent = 0;

  constructor(incoming: Incoming, send: typeof fetch) {
    this.#incoming = incoming;
    this.#fetch = send;
  }

  async send(body: object, info: SendInfo): Promise<unknown> {
    const { init, form } = this.#incoming;
    // A summary may be under way beside the agent's request, and is no reply to the caller.
    const note = (reply?: Reply): void => {
      if (info.purpose === "agent") [this.reply, this.isOnce] = [reply, info.once];
    };
    note();
    const response = await this.#fetch.call(undefined, this.#url(), {
      ...init,
      method: "POST",
      headers: this.#headers(info),
      body: this.#written(body, info),
      signal: info.signal,
    });
    const reply = { status: response.status, statusText: response.statusText, headers: fresh(response.headers) };
    const type = reply.headers.get("content-type") ?? "";
    // The official clients read a stream that they asked for whatever its label, and some servers give none.
    const unlabelled = form !== "whole" && !/event-stream|json|html/.test(type);
    if (response.ok && response.body && (unlabelled || type.includes(EVENTS))) {
      note(reply);
      if (unlabelled) reply.headers.set("content-type", EVENTS);
      return new Response(response.body, reply);
    }
    const text = await readAnswer(response);
    note({ ...reply, text });
    if (!response.ok) return new Response(text || null, reply);
    return parseAnswerText(text);
  }

  /** Gives the reply twice, unread: to be recorded, and for the client. The client's own body goes in its own bytes. */
  async sendUnfitted(body: object, info: SendInfo): Promise<[Response, Response]> {
    const { url, init, dialect, headers: given, body: own } = this.#incoming;
    this.isOnce = true;
    const response = await this.#fetch.call(undefined, url.href, {
      ...init,
      method: "POST",
      headers: [...(body === own ? given : fresh(given))].filter(([name]) => !isOwnHeader(name)),
      body: body === own ? init.body : this.#written(body, info),
      signal: info.signal,
    });
    const reply = { status: response.status, statusText: response.statusText, headers: fresh(response.headers) };
    const [ours = null, theirs = null] = watched(response, dialect).reply.body?.tee() ?? [];
    return [new Response(ours, reply), new Response(theirs, reply)];
  }

  /** The body as text or as bytes, whichever the client gave, since a fetch of the caller's own may expect that. */
  #written(body: object, { once }: SendInfo): string | Buffer {
    const { init, body: given } = this.#incoming;
    const text = bodyText(body);
    // Under `observe`, a body that nothing has changed keeps the client's own spacing and escapes.
    if (once && text === bodyText(given)) return init.body;
    return typeof init.body === "string" ? text : Buffer.from(text);
  }

  #url(): string {
    const { url, dialect, form } = this.#incoming;
    const routed = new URL(url);
    if (dialect === "gemini" && form === "array") routed.searchParams.set("alt", "sse");
    return routed.href;
  }

  #headers(info: SendInfo): Headers {
    const headers = fresh(this.#incoming.headers);
    if (!headers.get("content-type")?.includes("json")) headers.set("content-type", "application/json");
    for (const [name, value] of Object.entries(info.headers)) {
      const flags = name === "anthropic-beta" ? `${headers.get(name) ?? ""},${value}`.match(/[^,\s]+/g) : undefined;
      headers.set(name, flags ? [...new Set(flags)].join() : value);
    }
    // A server that honours the key would answer each further request with its first answer.
    const key = headers.get("idempotency-key");
    if (key && this.#sent > 0) headers.set("idempotency-key", `${key}-${this.#sent}`);
    this.#sent++;
    return headers;
  }
}
