import type { HttpBindings } from "@hono/node-server";
import { dialectOf, type FetchOptions, ledgerFetch } from "@runledger/adapters/fetch";
import { LIMITS } from "@runledger/events";
import { type Ledger, RunledgerError, type Session, type SessionOptions } from "@runledger/runtime";
import type { Handler } from "hono";
import { LRUCache } from "lru-cache";
import { readBody } from "./body.ts";
import { errorResponse } from "./errors.ts";
import { forward } from "./forward.ts";

export interface GatewayOptions extends Omit<FetchOptions, "fetch">, Pick<SessionOptions, "window"> {
  /** Where every request goes. No request can choose another place. */
  upstream: URL;
}

export const SESSION_HEADER = "runledger-session";
const SESSION_PATH = /^\/s\/([^/]+)(\/.*)?$/;
const CACHED_SESSIONS = 256;

/** These describe one connection, or the bytes on it, and are not the client's message to the provider. */
const HOP_HEADERS = [
  "connection",
  "keep-alive",
  "proxy-authorization",
  "proxy-connection",
  "te",
  "trailer",
  "transfer-encoding",
  "upgrade",
  "host",
  "expect",
  "content-length",
  "accept-encoding",
];

/** The fetch adapter behind HTTP: a client in any language changes only its base URL. */
export function gateway(
  ledger: Ledger,
  { upstream, window, ...options }: GatewayOptions,
): Handler<{ Bindings: HttpBindings }> {
  // A session's requests take turns on its handle, so they must all get the same one.
  const sessions = new LRUCache<string, Session>({
    max: CACHED_SESSIONS,
    ignoreFetchAbort: true,
    fetchMethod: (id) => ledger.session(id, { window }),
  });

  return async ({ req: { raw: request }, env: { incoming, outgoing } }) => {
    const asked = new URL(request.url);
    const [, encodedId, rest = "/"] = SESSION_PATH.exec(asked.pathname) ?? [];
    const url = upstreamUrl(upstream, encodedId === undefined ? asked.pathname : rest, asked.search);
    const recorded = request.method === "POST" && dialectOf(url) !== undefined;
    const send = recorded
      ? ledgerFetch(await sessions.forceFetch(sessionId(encodedId, request.headers)), { ...options, fetch: forward })
      : forward;
    const headers = without(request.headers, [...HOP_HEADERS, SESSION_HEADER]);
    const body = await readBody(incoming, LIMITS.payloadBytes);
    const left = new AbortController();
    if (outgoing.destroyed) left.abort();
    outgoing.on("close", () => outgoing.writableFinished || left.abort());
    try {
      const response = await send(url, { method: request.method, headers, body, signal: left.signal });
      return new Response(response.body, { status: response.status, headers: without(response.headers, HOP_HEADERS) });
    } catch {
      // The cause is left out because it may quote the URL, and with it a key.
      return errorResponse(502, "upstream_unreachable", `The gateway could not reach ${upstream.origin}.`);
    }
  };
}

function sessionId(inPath: string | undefined, headers: Headers): string {
  try {
    const id = inPath === undefined ? headers.get(SESSION_HEADER) : decodeURIComponent(inPath);
    if (id) return id;
  } catch {
    throw new RunledgerError("invalid_input", "The session id in the path is not valid percent-encoding.");
  }
  throw new RunledgerError(
    "invalid_input",
    `Name a session: start the path with /s/<id>, or send a ${SESSION_HEADER} header.`,
  );
}

function upstreamUrl(upstream: URL, path: string, search: string): URL {
  const url = new URL(upstream);
  const base = upstream.pathname.replace(/\/+$/, "");
  // An operator may give the base URL that an SDK takes, which ends in the version that the client sends too.
  const [version = ""] = /\/v\d\w*$/.exec(base) ?? [];
  url.pathname = base + (path.startsWith(`${version}/`) ? path.slice(version.length) : path);
  url.search = [upstream.search, search]
    .map((each) => each.slice(1))
    .filter(Boolean)
    .join("&");
  return url;
}

function without(headers: Headers, names: readonly string[]): Headers {
  const rest = new Headers(headers);
  for (const name of names) rest.delete(name);
  return rest;
}
