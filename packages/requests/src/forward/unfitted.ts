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
import type { Redactor, SessionWriter } from "@runledger/engine";
import {
  type Json,
  type JsonObject,
  type NewEvent,
  quote,
  RunledgerError,
  sha256,
  stringifyExact,
} from "@runledger/events";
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

/** The reasons that an adapter gives for a body which it cannot read, and for one which it can only read. */
export const COMPRESSED = "content-encoding";
export const SIGNED = "a signed body";

/** Sends a request once, less only erased and redacted text. It is recorded whole, since its history is not ours to match. */
export async function forwardUnfitted(
  writer: SessionWriter,
  thread: string,
  exchange: CallerExchange,
  unfitted: Unfitted,
  span: LiveSpan,
): Promise<Round> {
  const { log } = writer;
  const { reason, body, requestId, answerId } = unfitted;
  // A signed body, say, can only go out as it came.
  const isSealed = exchange.unfitted !== undefined && exchange.sendUnfitted !== undefined;
  const clean = await cleaned(writer, unfitted, isSealed);
  const { dialect, signal, onEvent, send, sendUnfitted = send } = exchange;
  const text = unfittedText(body, clean, writer.redactor);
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
  const sent = (clean && !isSealed ? writer.credentials.reveal(clean) : exchange.body) as SentBody<typeof dialect>;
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

/** The body without its erased and redacted text, if it has any. It throws if redacted text cannot be taken out. */
async function cleaned(
  writer: SessionWriter,
  { reason, body, request }: Unfitted,
  isSealed: boolean,
): Promise<JsonObject | undefined> {
  const { redactor } = writer;
  const redacted = request && redactedBody(request);
  const holdsSecret = (): boolean => {
    if (redacted || reason === COMPRESSED) return true;
    if (request && reason === SIGNED) return false;
    // Its messages may be anywhere in it.
    const text = stringifyExact(body);
    return redactor.json(text) !== text;
  };
  if (redactor.isActive && (isSealed || !request) && holdsSecret())
    throw new RunledgerError(
      "redaction_failed",
      `The \`redact\` hook cannot be applied to this request (${reason}), so nothing was stored or sent. Send it as plain, unsigned JSON that is valid for its API.`,
    );
  const clean = request && (await withoutAnyErased(writer, request));
  if (clean === request) return redacted;
  warnOfResent(writer);
  return clean?.body;
}

/**
 * The text that is recorded for a `body`: its `clean` copy, with the hook run over each string that is still the
 * caller's. The others have had it, and many patterns would change their own output.
 */
export function unfittedText(body: JsonObject, clean: JsonObject | undefined, redactor: Redactor): string {
  if (!clean) return redactor.json(stringifyExact(body));
  const given = new Set<Json>();
  stringifyExact(body, (_, value) => given.add(value) && value);
  return stringifyExact(clean, (_, value) =>
    typeof value === "string" && given.has(value) ? redactor.text("model.requested", value) : value,
  );
}
