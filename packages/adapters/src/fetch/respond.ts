import { eventsBehind } from "@runledger/agent";
import { hasCode, type JsonObject, stringifyExact } from "@runledger/events";
import { JoinedStream, objectOf, type Problem, type ReplyFormat } from "@runledger/formats";
import type { Forwarded } from "@runledger/requests";
import type { CallNames } from "@runledger/runtime";
import type { Choice } from "../core/choose.ts";
import { type AdapterOptions, converseIn, type Exchange } from "../core/converse.ts";
import { secretsIn } from "../core/secrets.ts";
import { errorBody, errorResponse, problemOf, refusalIn } from "./errors.ts";
import type { Incoming } from "./incoming.ts";
import { Outlet } from "./outlet.ts";
import type { Upstream } from "./upstream.ts";

/** Where and how one call is recorded. */
export interface Recording extends Pick<Exchange<never>, "client" | "signal"> {
  choice: Choice;
  call: CallNames;
  options: AdapterOptions;
  explain(error: unknown): Problem;
}

type Position = Pick<Forwarded, "seq" | "thread">;

/** Resolves at a stream's first output, and otherwise once the answer is durable. */
export function respond(
  format: ReplyFormat,
  incoming: Incoming,
  upstream: Upstream,
  recording: Recording,
): Promise<Response> {
  const { choice, client, call, signal: clientSignal, explain, options } = recording;
  const { dialect, body, form, model, unfitted } = incoming;
  const shown = new JoinedStream(dialect, format);
  const cancel = new AbortController();
  const abort = (): void => cancel.abort(clientSignal?.reason);
  if (clientSignal?.aborted) abort();
  clientSignal?.addEventListener("abort", abort);

  return new Promise((resolve, reject) => {
    let outlet: Outlet | undefined;
    let position: Position | undefined;
    /** The provider's reply to an unfitted request. The caller gets it even if the ledger cannot parse it. */
    let untouched: Response | undefined;
    const write = (events: JsonObject[]): void => {
      if (events.length === 0 || untouched) return;
      outlet ??= new Outlet(format, form === "array", withPosition(upstream.reply, position), () => cancel.abort());
      outlet.write(events);
      resolve(outlet.response);
    };
    const asItCame = (reply: Response): void => resolve(new Response(reply.body, withPosition(reply, position)));
    const succeed = (forwarded: Forwarded): void => {
      position = forwarded;
      if (untouched) asItCame(untouched);
      else if (outlet) outlet.end({ failed: false });
      else resolve(wholeResponse(format, forwarded, upstream));
    };
    const fail = (error: unknown): void => {
      const { reply, isOnce } = upstream;
      const isTheirs = isOnce && problemOf(error).code === "upstream_failed";
      const refusedInStream = form !== "whole" && reply?.text === undefined && refusalIn(error);
      if (cancel.signal.aborted) {
        outlet?.abort(cancel.signal.reason);
        reject(cancel.signal.reason);
      } else if (untouched && explain(error).status !== 500) asItCame(untouched);
      else if (outlet || refusedInStream) {
        write(shown.fail(eventsBehind(error).map(objectOf), errorBody(format, error, explain(error))));
        outlet?.end({ failed: true });
      } else if ((isTheirs || hasCode(error, "invalid_response")) && reply?.text !== undefined)
        resolve(new Response(reply.text || null, reply));
      else if (isTheirs) reject(error);
      else resolve(errorResponse(format, error, explain(error), reply));
    };
    const exchange: Exchange<typeof dialect> = {
      dialect,
      body,
      unfitted,
      client,
      call,
      params: model !== undefined && (dialect === "gemini" || body.model === undefined) ? { model } : undefined,
      secrets: secretsIn([...incoming.headers, ...incoming.url.searchParams]),
      signal: cancel.signal,
      send: (fitted, info) => upstream.send(fitted, info),
      async sendUnfitted(sent, info) {
        const [ours, theirs] = await upstream.sendUnfitted(sent, info);
        // A stream goes on at once, so its caller may see the end before that is recorded.
        if (form !== "whole" && theirs.ok) asItCame(theirs);
        untouched = form !== "whole" && theirs.ok ? new Response() : theirs;
        return ours;
      },
      onPosition: (now) => {
        position = now;
      },
      ...(form !== "whole" && {
        onEvent: (event, readTool) => write(shown.push(objectOf(event), readTool)),
        onRound: (more) => write(shown.endRound(more)),
      }),
    };
    converseIn(choice, exchange, options, { messages: body.messages })
      .then(succeed, fail)
      .catch(reject)
      .finally(() => clientSignal?.removeEventListener("abort", abort));
  });
}

/** A reply's status and headers, with where the call stands in the ledger. */
function withPosition(
  reply: Pick<Response, "status" | "statusText" | "headers"> | undefined,
  position?: Position,
): ResponseInit & { headers: Headers } {
  const headers = new Headers(reply?.headers);
  if (position) headers.set("runledger-seq", String(position.seq));
  if (position) headers.set("runledger-thread", encodeURIComponent(position.thread));
  return { status: reply?.status, statusText: reply?.statusText, headers };
}

/** The last round, in the provider's own bytes unless Read has to be taken out. */
function wholeResponse(format: ReplyFormat, forwarded: Forwarded, { reply }: Upstream): Response {
  const response = objectOf(forwarded.last.response);
  const shown = format.withoutRead(response, forwarded.readTool);
  const init = withPosition(reply, forwarded);
  if (shown === response && reply?.text !== undefined) return new Response(Buffer.from(reply.text), init);
  init.headers.set("content-type", "application/json");
  return new Response(stringifyExact(shown), init);
}
