import type { LedgerFetchOptions } from "@runledger/adapters/fetch";
import {
  CONVERSATION_HEADER,
  clientIdsOf,
  isOwnHeader,
  type Recorder,
  recordingFetch,
} from "@runledger/adapters/gateway";
import { type Route, routeOf } from "@runledger/formats";
import { RunledgerError, type Session, type SessionOptions } from "@runledger/runtime";
import type { Context, Handler } from "hono";
import { LRUCache } from "lru-cache";
import type { Services } from "./api/route.ts";
import { readBody } from "./body.ts";
import type { Env } from "./env.ts";
import { problemOf, Refusal } from "./errors.ts";
import { forward } from "./forward.ts";
import { refuseBrowsers } from "./guard.ts";
import { decodeSessionId, sessionIdInHeader } from "./session-id.ts";
import { authenticate, checkReach, checkScopes, type Grant, signed, takeToken } from "./tokens.ts";

export interface GatewayOptions
  extends Pick<LedgerFetchOptions, "history" | "retry">,
    Pick<SessionOptions, "window" | "policy"> {
  /** Where every request goes, or those under `/u/NAME`. No request can choose another place. */
  upstream: URL | UpstreamFinder;
}

/** The URL of `path` at the upstream that was set up as `name`, if there is one. It throws to refuse the request. */
export type UpstreamFinder = (name: string, path: string, request: Request) => URL | undefined;

/** A model call that names no session. */
export interface UnnamedCall extends Route {
  body: Uint8Array | undefined;
  isAgent: boolean;
}

/** Where the gateway records a model call, and how a request leaves it. */
export interface Destination {
  open(id: string, grant: Grant): Promise<Session>;
  /** The session is damaged, and is to be opened afresh. */
  forget?(id: string, grant: Grant): void;
  /** Chooses the session of such a call, in place of one that all such clients share. */
  idFor?(call: UnnamedCall): Promise<string>;
  send: typeof fetch;
}

const SESSION_HEADER = "runledger-session";
/** Authorization carries the provider's key, so our token is in the path or has a header of its own. */
const TOKEN_HEADER = "runledger-token";
const SESSION_PATH = /^\/s\/([^/]+)(\/.*)?$/;
const UPSTREAM_PATH = /^\/u\/([\w-]+)(\/.*)?$/;
const CACHED_SESSIONS = 256;
/** Where a request goes that names no session. Its conversations are told apart as threads. */
const DEFAULT_SESSION = "default";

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

const UNFORWARDED = [...HOP_HEADERS, SESSION_HEADER, TOKEN_HEADER, CONVERSATION_HEADER];

/** The sessions of a ledger, each under the name of the token that reaches it. */
export function ledgerDestination(
  { ledger, summariser }: Pick<Services, "ledger" | "summariser">,
  { window, policy, metadata }: Pick<SessionOptions, "window" | "policy" | "metadata">,
): Destination {
  const keyOf = (id: string, grant: Grant): string => `${grant.name ?? ""}\0${id}`;
  const sessions = new LRUCache<string, Session, { id: string; grant: Grant }>({
    max: CACHED_SESSIONS,
    ignoreFetchAbort: true,
    async fetchMethod(_key, _stale, { context: { id, grant } }) {
      const session = signed(await ledger.session(id, { summariser, metadata }), grant);
      await session.configure({ window, policy });
      return session;
    },
  });
  return {
    async open(id, grant) {
      const forceRefresh = await sessions.peek(keyOf(id, grant))?.isDeleted();
      return sessions.forceFetch(keyOf(id, grant), { context: { id, grant }, forceRefresh });
    },
    forget: (id, grant) => void sessions.delete(keyOf(id, grant)),
    send: forward,
  };
}

/** The fetch adapter behind HTTP: a client in any language changes only its base URL. */
export function gateway(
  { tokens, maxBodyBytes }: Pick<Services, "tokens" | "maxBodyBytes">,
  { upstream, history, retry }: GatewayOptions,
  destination: Destination,
): Handler<Env> {
  function recording(
    context: Context<Env>,
    grant: Grant,
    named: string | undefined,
    call: Omit<UnnamedCall, "isAgent">,
  ): typeof fetch {
    const { agent, session: own, subagent } = clientIdsOf(context.req.raw.headers);
    let id = named ?? grant.prefix + (own ?? agent ?? DEFAULT_SESSION);
    // If the agent's own id names the session, its chat is the main thread. A named session may hold several chats.
    const thread = subagent ?? (agent && own && !named ? "main" : undefined);
    const client = { isAgent: agent !== undefined, thread, anonymous: !named && !own };
    const disclose: Recorder["disclose"] = (problem, error) => {
      if (problem.code === "upstream_failed") {
        context.set("failure", new Refusal(problem.code, problem.message));
        return problem;
      }
      context.set("failure", error);
      const { code, message } = problemOf(error).body.error;
      if (code === "ledger_damaged") destination.forget?.(id, grant);
      return { ...problem, code, message };
    };
    const open: Recorder["open"] = async () => {
      // Anonymous clients share a session, so with `history: "new"` one would be sent another's history.
      if (client.anonymous && history === "new")
        throw new RunledgerError(
          "invalid_input",
          `Name a session: put /s/<id> before the API's path, or send a ${SESSION_HEADER} header.`,
        );
      if (client.anonymous && destination.idFor) id = await destination.idFor({ ...call, isAgent: client.isAgent });
      return { session: await destination.open(id, grant), client };
    };
    return recordingFetch({ open, disclose }, { history, retry, fetch: destination.send });
  }

  return async (context) => {
    const { raw: request } = context.req;
    const { incoming, outgoing } = context.env;
    context.set("route", "gateway");
    refuseBrowsers(incoming.headers);
    // With this status Codex falls back to HTTP at once.
    if (/websocket/i.test(incoming.headers.upgrade ?? ""))
      throw new Refusal("upgrade_required", "The gateway takes no WebSocket. Send the request over HTTP.");
    const asked = new URL(request.url);
    const { secret, rest: path } = takeToken(asked.pathname);
    const grant = authenticate(
      tokens,
      secret ?? request.headers.get(TOKEN_HEADER) ?? undefined,
      `it in the base URL, as /t/TOKEN after the port, or in a ${TOKEN_HEADER} header`,
    );
    context.set("actor", grant.name);
    // The model can be made to repeat the history, so a call reads as much as it appends.
    checkScopes(grant, [["append", "read"]]);

    const [, inPath, rest = "/"] = SESSION_PATH.exec(path) ?? [];
    const id = inPath === undefined ? sessionIdInHeader(request.headers.get(SESSION_HEADER)) : decodeSessionId(inPath);
    if (id) checkReach(grant, id);
    const url = upstreamUrl(upstream, inPath === undefined ? path : rest, asked.search, request);
    const route = request.method === "POST" ? routeOf(url) : undefined;
    const body = await readBody(incoming, maxBodyBytes);
    const send = route ? recording(context, grant, id || undefined, { ...route, body }) : destination.send;
    // A model call's own headers are read, and then left out, further on.
    const own = route ? [] : [...request.headers.keys()].filter(isOwnHeader);
    const headers = without(request.headers, [...UNFORWARDED, ...own]);
    const left = new AbortController();
    if (outgoing.destroyed) left.abort();
    outgoing.on("close", () => outgoing.writableFinished || left.abort());
    try {
      const response = await send(url, { method: request.method, headers, body, signal: left.signal });
      if (!outgoing.destroyed) context.set("ended", new Promise((resolve) => outgoing.once("close", resolve)));
      const reply = route ? response.body : response.body && ReadableStream.from(relayed(context, response.body));
      return new Response(reply, { status: response.status, headers: without(response.headers, HOP_HEADERS) });
    } catch {
      // The cause is left out because it may quote the URL, and with it a key.
      throw new Refusal("upstream_unreachable", `The gateway could not reach ${url.origin}.`);
    }
  };
}

/** Relays a body. If it breaks, close the connection: a thrown error would be printed among the JSON log lines. */
async function* relayed(context: Context<Env>, body: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array, void> {
  const { outgoing } = context.env;
  try {
    yield* body;
  } catch {
    if (outgoing.destroyed) return;
    context.set("failure", new Refusal("upstream_failed", "The provider's reply broke off."));
    outgoing.destroy();
  }
}

function upstreamUrl(upstream: GatewayOptions["upstream"], path: string, search: string, request: Request): URL {
  const url = upstream instanceof URL ? under(upstream, path) : namedUpstream(upstream, path, request);
  url.search = [url.search, search]
    .map((each) => each.slice(1))
    .filter(Boolean)
    .join("&");
  return url;
}

function namedUpstream(find: UpstreamFinder, path: string, request: Request): URL {
  const [, name, rest = ""] = UPSTREAM_PATH.exec(path) ?? [];
  const url = name === undefined ? undefined : find(name, rest, request);
  if (url) return url;
  throw new Refusal("not_found", "This gateway serves only the base URLs that its program was given.");
}

function under(upstream: URL, path: string): URL {
  const url = new URL(upstream);
  const base = upstream.pathname.replace(/\/+$/, "");
  // An operator may give the base URL that an SDK takes, which ends in the version that the client sends too.
  const [version = ""] = /\/v\d\w*$/.exec(base) ?? [];
  url.pathname = base + (path.startsWith(`${version}/`) ? path.slice(version.length) : path);
  return url;
}

function without(headers: Headers, names: readonly string[]): Headers {
  const rest = new Headers(headers);
  for (const name of names) rest.delete(name);
  return rest;
}
