import { callback, optionsSchema } from "@runledger/engine";
import { type Problem, REPLY_FORMATS, routeOf } from "@runledger/formats";
import type { Session } from "@runledger/runtime";
import type * as z from "zod";
import { type AdapterOptions, adapterOptions } from "../core/converse.ts";
import { isOwnHeader, namesInHeaders } from "../core/names.ts";
import { checkAdapter } from "../core/options.ts";
import { errorResponse, problemOf } from "./errors.ts";
import { bodyOf, type FetchInput, readIncoming, requestIn } from "./incoming.ts";
import { type Recording, respond } from "./respond.ts";
import { Upstream } from "./upstream.ts";

export const ledgerFetchOptions = optionsSchema({
  ...adapterOptions.shape,
  /** Takes requests to the provider. The default is the global `fetch`. */
  fetch: callback<typeof fetch>(),
});

/** The options of {@link ledgerFetch}. */
export interface LedgerFetchOptions extends AdapterOptions, z.input<typeof ledgerFetchOptions> {}

/** Where requests are recorded. */
export interface Recorder {
  /** It is called only for a model call, since opening a session may create it. */
  open(): Promise<Pick<Recording, "session" | "client">>;
  /**
   * Called for each failure but an abort. Returns what the client is told, so a gateway can hide the store's details.
   */
  disclose(problem: Problem, error: unknown): Problem;
}

/**
 * A `fetch` for the official OpenAI, Anthropic and Google clients. Each model call is recorded in `session`, fitted to
 * the window and recovered. Any other request passes through. Tools are recorded, but only `guardTool` guards them.
 */
export function ledgerFetch(session: Session, options: LedgerFetchOptions = {}): typeof fetch {
  checkAdapter("ledgerFetch", session, options, ledgerFetchOptions);
  const recorder: Recorder = { open: async () => ({ session }), disclose: (problem) => problem };
  return recordingFetch(recorder, session.isOffline ? { ...options, fetch: offlineFetch } : options);
}

/** Answers what a replay has no record of, such as a count of tokens. */
export async function offlineFetch(): Promise<Response> {
  const message = "Only model calls are recorded, so a replay has no answer to this request.";
  return Response.json({ error: { type: "not_found_error", code: "not_recorded", message } }, { status: 404 });
}

export function recordingFetch({ open, disclose }: Recorder, options: LedgerFetchOptions): typeof fetch {
  const explain = (error: unknown): Problem => disclose(problemOf(error), error);
  // Taken now, so that the result can itself be installed as the global `fetch`.
  const send = options.fetch ?? fetch;
  return async (input, given) => {
    const request = requestIn(input);
    const href = request?.url ?? String(input);
    const posts = (given?.method ?? request?.method)?.toUpperCase() === "POST";
    const url = posts && URL.canParse(href) ? new URL(href) : undefined;
    const route = url && routeOf(url);
    if (!route) return send(input, withoutOwnHeaders(input, given));

    const signal = given?.signal ?? request?.signal;
    const format = REPLY_FORMATS[route.dialect];
    // Pass forms through unread: their bytes alone would lose the content type and boundary that fetch adds.
    if (given?.body instanceof FormData || given?.body instanceof URLSearchParams)
      return send(input, withoutOwnHeaders(input, given));
    const init = { ...given, body: await bodyOf(input, given ?? {}) };
    let upstream: Upstream | undefined;
    try {
      const incoming = readIncoming(route, url, input, init);
      if (incoming) {
        const recording = { ...(await open()), call: namesInHeaders(incoming.headers), signal, explain, options };
        upstream = new Upstream(incoming, send);
        return await respond(format, incoming, upstream, recording);
      }
    } catch (error) {
      signal?.throwIfAborted();
      if (upstream?.isOnce) throw error;
      return errorResponse(format, error, explain(error));
    }
    return send(input, withoutOwnHeaders(input, init));
  };
}

function withoutOwnHeaders(input: FetchInput, init: RequestInit | undefined): RequestInit | undefined {
  const headers = [...new Headers(init?.headers ?? requestIn(input)?.headers)];
  const others = headers.filter(([name]) => !isOwnHeader(name));
  return others.length === headers.length ? init : { ...init, headers: others };
}
