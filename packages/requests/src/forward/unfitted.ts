import {
  answerEvent,
  failureEvent,
  modelOf,
  retryOf,
  type SentBody,
  exchange as sendOnce,
  usageOf,
  warnOfResent,
} from "@runledger/agent";
import type { SessionWriter } from "@runledger/engine";
import { type JsonObject, type NewEvent, quote, RunledgerError, sha256, stringifyExact } from "@runledger/events";
import { classifyError, RENDERER_VERSION, termsOfBody } from "@runledger/formats";
import type { LiveSpan } from "@runledger/telemetry";
import { withoutAnyErased } from "../history/erased.ts";
import { redactedBody, type SentRequest } from "../history/request.ts";
import type { CallerExchange, Round } from "./options.ts";

export interface Unfitted {
  reason: string;
  /** The body with placeholders for its credentials. */
  body: JsonObject;
  /** Absent if the body is not valid in its dialect. */
  request?: SentRequest;
  requestId?: string;
  answerId?: string;
}

/** The reason that an adapter gives for a body which it cannot read. */
export const COMPRESSED = "content-encoding";

/** Sends a request once, less only erased and redacted text. It is recorded whole, since its history is not ours to match. */
export async function forwardUnfitted(
  writer: SessionWriter,
  thread: string,
  exchange: CallerExchange,
  unfitted: Unfitted,
  span: LiveSpan,
): Promise<Round> {
  const { log } = writer;
  const { reason, requestId, answerId } = unfitted;
  const { body, replacement } = await bodiesOf(writer, exchange, unfitted);
  const { dialect, signal, onEvent, send, sendUnfitted = send } = exchange;
  const text = writer.redactor.json(stringifyExact(body));
  const model = modelOf({ ...body, ...exchange.params });
  const facts = {
    purpose: "agent",
    dialect,
    renderer: RENDERER_VERSION,
    capabilities: termsOfBody(dialect, body, model),
    params: { model },
    tokens: 0,
  } as const;
  const requested: NewEvent<"model.requested"> = {
    type: "model.requested",
    payload: {
      ...facts,
      position: (await log.head()).seq,
      unfitted: { reason, body: text, requestId },
      bytes: Buffer.byteLength(text),
      hash: sha256(text),
    },
  };
  const { seq: request } = await writer.recordOne(span.begin(requested));
  span.recorded(request);
  exchange.onPosition?.({ seq: request, thread });
  const sent = (replacement ? writer.credentials.reveal(replacement) : exchange.body) as SentBody<typeof dialect>;
  const hear = onEvent && ((event: unknown) => onEvent(event, undefined));
  const outcome = await sendOnce(
    dialect,
    () => span.within(() => sendUnfitted(sent, { purpose: "agent", headers: {}, signal, once: true })),
    signal,
    hear,
  );
  span.stop(usageOf(outcome));
  if ("error" in outcome) {
    const diagnosis = { kind: signal?.aborted ? "aborted" : "other" } as const;
    await writer.record([
      failureEvent(writer, classifyError(outcome.error), diagnosis, { request, purpose: "agent", retry: retryOf() }),
    ]);
    throw outcome.error;
  }
  const responded = answerEvent(outcome.parsed, { api: dialect, model }, request, answerId);
  await writer.decide(async () => {
    if (!(await log.event(request))?.erased) return [responded];
    const where = `The request at seq ${request} of session ${quote(log.name)}`;
    throw new RunledgerError("fenced", `${where} was erased while it was under way. Its answer was not recorded.`);
  });
  for (const event of outcome.held) await hear?.(event);
  await exchange.onRound?.(false);
  return { response: outcome.response, hidden: false, recorded: false };
}

/** The body to record, and the one to send if that is not the caller's. */
async function bodiesOf(
  writer: SessionWriter,
  exchange: CallerExchange,
  { reason, body, request }: Unfitted,
): Promise<{ body: JsonObject; replacement?: JsonObject }> {
  const clean = request && (await withoutAnyErased(writer, request));
  const erased = clean === request ? undefined : clean?.body;
  if (erased) warnOfResent(writer);
  // A signed body, say, can only go out as it came.
  const isSealed = exchange.unfitted !== undefined && exchange.sendUnfitted !== undefined;
  if (request && !isSealed) return { body: erased ?? body, replacement: erased ?? redactedBody(request) };

  const text = stringifyExact(body);
  if (writer.redactor.isActive && (reason === COMPRESSED || writer.redactor.json(text) !== text))
    throw new RunledgerError(
      "redaction_failed",
      `The \`redact\` hook cannot be applied to this request (${reason}), so nothing was stored or sent. Send it as plain, unsigned JSON that is valid for its API.`,
    );
  return { body: erased ?? body };
}
