import type { Json, JsonObject } from "@runledger/events";
import { objectOf, parseRequest } from "@runledger/formats";
import type { Session } from "@runledger/runtime";
import { callback } from "@runledger/runtime/options";
import { type AdapterOptions, type Conversed, converse } from "../core/converse.ts";
import { checkAdapter } from "../core/options.ts";
import { secretsIn } from "../core/secrets.ts";
import { type HttpDialect, routeOf } from "../routes/index.ts";
import type { Api, Problem } from "./api.ts";
import { anthropic } from "./apis/anthropic.ts";
import { gemini } from "./apis/gemini.ts";
import { openaiChat } from "./apis/openai-chat.ts";
import { openaiResponses } from "./apis/openai-responses.ts";
import { errorBody, errorResponse, problemOf, refusalIn } from "./errors.ts";
import { type Incoming, readIncoming, requestIn } from "./incoming.ts";
import { Outlet } from "./outlet.ts";
import { type Reply, Upstream } from "./upstream.ts";
import { addUsage } from "./usage.ts";

/** The options of {@link ledgerFetch}. */
export interface LedgerFetchOptions extends AdapterOptions {
  /** Takes requests to the provider. The default is the global `fetch`. */
  fetch?: typeof fetch;
}

/** Where requests are recorded. */
export interface Recorder {
  /** The same for all of a session's requests. */
  key: string;
  /** A function is called only for a body that is a request of its API, since opening a session may create it. */
  session: Session | (() => Promise<Session>);
  /** Hears of each failure but an abort, and gives what the client is told, who may not be the one who runs the store. */
  disclose(problem: Problem, error: unknown): Problem;
}

const APIS: Record<HttpDialect, Api> = {
  anthropic,
  gemini,
  "openai-chat": openaiChat,
  "openai-responses": openaiResponses,
};

/**
 * A `fetch` for the official OpenAI, Anthropic and Google clients. Each model call is recorded in `session`, fitted to
 * the window and recovered. Any other request passes through. Tools are recorded, but only `guardTool` guards them.
 */
export function ledgerFetch(session: Session, options: LedgerFetchOptions = {}): typeof fetch {
  checkAdapter("ledgerFetch", session, options, { fetch: callback });
  return recordingFetch({ key: session.uid, session, disclose: (problem) => problem }, options);
}

export function recordingFetch({ key, session, disclose }: Recorder, options: LedgerFetchOptions): typeof fetch {
  const explain = (error: unknown): Problem => disclose(problemOf(error), error);
  // Taken now, so that the result can itself be installed as the global `fetch`.
  const send = options.fetch ?? fetch;
  return async (input, init) => {
    const request = requestIn(input);
    const href = request?.url ?? String(input);
    const posts = (init?.method ?? request?.method)?.toUpperCase() === "POST";
    const url = posts && URL.canParse(href) ? new URL(href) : undefined;
    const route = url && routeOf(url);
    if (!route) return send(input, init);

    const signal = init?.signal ?? request?.signal;
    try {
      const incoming = await readIncoming(key, route, url, input, init ?? {});
      if (typeof session === "function") parseRequest(route.dialect, incoming.body);
      const opened = typeof session === "function" ? await session() : session;
      return await respond(opened, incoming, new Upstream(incoming, send), { signal, explain }, options);
    } catch (error) {
      signal?.throwIfAborted();
      return errorResponse(APIS[route.dialect], error, explain(error));
    }
  };
}

/** Resolves at a stream's first output, and otherwise once the answer is durable. */
function respond(
  session: Session,
  incoming: Incoming,
  upstream: Upstream,
  { signal: clientSignal, explain }: { signal: AbortSignal | undefined; explain(error: unknown): Problem },
  options: LedgerFetchOptions,
): Promise<Response> {
  const { dialect, body, form, model } = incoming;
  const api = APIS[dialect];
  const splice = api.splice();
  const cancel = new AbortController();
  const abort = (): void => cancel.abort(clientSignal?.reason);
  if (clientSignal?.aborted) abort();
  clientSignal?.addEventListener("abort", abort);

  return new Promise((resolve, reject) => {
    let outlet: Outlet | undefined;
    const write = (events: JsonObject[]): void => {
      if (events.length === 0) return;
      outlet ??= new Outlet(api, form === "array", upstream.reply, () => cancel.abort());
      outlet.write(events);
      resolve(outlet.response);
    };
    const succeed = (conversed: Conversed): void =>
      outlet ? outlet.end({ failed: false }) : resolve(wholeResponse(api, conversed, upstream.reply));
    const fail = (error: unknown): void => {
      const refusedInStream = form !== "whole" && upstream.reply?.text === undefined && refusalIn(error);
      if (cancel.signal.aborted) {
        outlet?.abort(cancel.signal.reason);
        reject(cancel.signal.reason);
      } else if (outlet || refusedInStream) {
        write([splice.fail(errorBody(api, error, explain(error)))]);
        outlet?.end({ failed: true });
      } else resolve(errorResponse(api, error, explain(error), upstream.reply));
    };
    converse(
      session,
      {
        dialect,
        body,
        params: model !== undefined && (dialect === "gemini" || body.model === undefined) ? { model } : undefined,
        secrets: secretsIn([...incoming.headers, ...incoming.url.searchParams]),
        signal: cancel.signal,
        send: (fitted, info) => upstream.send(fitted, info),
        ...(form !== "whole" && {
          onEvent: (event, readTool) => write(splice.push(objectOf(event), readTool)),
          onRound: (more) => write(splice.endRound(more)),
        }),
      },
      options,
    )
      .then(succeed, fail)
      .catch(reject)
      .finally(() => clientSignal?.removeEventListener("abort", abort));
  });
}

/** The last round, with the usage of them all. What the model said on the way would spoil an answer that is JSON. */
function wholeResponse(api: Api, { rounds, last, readTool }: Conversed, reply: Reply | undefined): Response {
  const usage = rounds.reduce<Json | undefined>(
    (total, { response }) => addUsage(total, objectOf(response)[api.usageKey]),
    undefined,
  );
  const shown = { ...api.withoutRead(objectOf(last.response), readTool), [api.usageKey]: usage };
  reply?.headers.set("content-type", "application/json");
  return new Response(JSON.stringify(shown), reply);
}
