import {
  callsOf,
  type EventOf,
  type JsonObject,
  type Origin,
  type Payload,
  type StopReason,
  type Usage,
} from "@runledger/events";
import { objectOf, parseJson } from "@runledger/formats";
import { modelName, wholeUsage } from "@runledger/projections";
import { outputAttributes } from "./content.ts";
import { paramAttributes } from "./params.ts";
import { providerName } from "./provider.ts";
import { type Attributes, errorMessage, type Mask, type SpanDescription, spanName, UNKNOWN_OUTCOME } from "./span.ts";

/** The events of one request to a provider. A stream that broke has both a failure and an answer. */
export interface RequestEvents {
  /** Absent if the answer was imported, or the application did its own sending. */
  requested?: EventOf<"model.requested">;
  failed?: EventOf<"model.failed">;
  answer?: EventOf<"model.responded">;
  /** The session's model, for an answer that names none. */
  model?: string;
}

const FINISH_REASONS: Record<StopReason, string> = {
  end: "stop",
  calls: "tool_call",
  length: "length",
  overflow: "length",
  refusal: "content_filter",
  aborted: "error",
  error: "error",
  other: "other",
};

export function originOf({ dialect, params }: Pick<Payload<"model.requested">, "dialect" | "params">): Origin {
  return { api: dialect, model: modelName(params.model) };
}

/** What is known before the request is sent, and so is there for a sampler. */
export function describeRequestStart(origin: Origin): SpanDescription {
  const operation = origin.api === "gemini" ? "generate_content" : "chat";
  return {
    name: spanName(operation, origin.model),
    kind: "client",
    attributes: {
      "gen_ai.operation.name": operation,
      "gen_ai.provider.name": providerName(origin),
      "gen_ai.request.model": origin.model,
    },
  };
}

/** With `mask`, it has the answer and the error's message too. The input is not in these events. */
export function describeRequest(events: RequestEvents, mask?: Mask): SpanDescription {
  const { requested, failed, answer } = events;
  const answering = answer?.payload.origin;
  const asked = requested ? originOf(requested.payload) : answering;
  const start = describeRequestStart({ ...asked, model: asked?.model ?? modelName(answering?.model) ?? events.model });
  const finishReason = answer && finishReasonOf(answer.payload);
  const attributes = {
    ...start.attributes,
    ...(requested && paramAttributes(paramsOf(requested.payload))),
    "gen_ai.response.model": answer?.payload.servedBy ?? answer?.payload.origin?.model,
    "gen_ai.response.id": responseId(answer?.payload.native?.fields),
    "gen_ai.response.finish_reasons": finishReason ? [finishReason] : undefined,
    ...usageAttributes(answer?.payload.usage ?? failed?.payload.usage),
    "http.response.status_code": failed?.payload.status,
    "runledger.seq": (requested ?? answer)?.seq,
    "runledger.outcome_seq": (answer ?? failed)?.seq,
    "runledger.purpose": purposeOf(events),
    "runledger.unfitted": requested?.payload.unfitted && true,
    "runledger.imported": answer?.imported,
    "runledger.erased": requested?.erased ?? answer?.erased ?? failed?.erased,
    ...(mask && finishReason && !answer.erased && outputAttributes(answer.payload.content, finishReason, mask)),
  };
  return { ...start, attributes, error: errorOf(events, mask) };
}

/** As in the conventions, the ledger's input tokens have the cached ones among them. */
export function usageAttributes(usage: Usage | undefined): Attributes {
  if (!usage) return {};
  const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = wholeUsage(usage);
  return {
    "gen_ai.usage.input_tokens": inputTokens,
    "gen_ai.usage.output_tokens": outputTokens,
    "gen_ai.usage.cache_read.input_tokens": cacheReadTokens || undefined,
    "gen_ai.usage.cache_write.input_tokens": cacheWriteTokens || undefined,
  };
}

function paramsOf({ params, unfitted }: Payload<"model.requested">): JsonObject {
  return unfitted ? objectOf(parseJson(unfitted.body)) : params;
}

function finishReasonOf({ stopReason, content }: Payload<"model.responded">): string {
  return FINISH_REASONS[stopReason ?? (callsOf(content).length > 0 ? "calls" : "end")];
}

function responseId(fields: JsonObject = {}): string | undefined {
  return [objectOf(fields.response).id, fields.responseId, fields.id].find((id) => typeof id === "string");
}

/** `read` is a round of a caller's request in which the model only called Read, so that the caller never saw it. */
function purposeOf({ requested, answer }: RequestEvents): "agent" | "summary" | "read" {
  if ((requested ?? answer)?.payload.purpose === "summary") return "summary";
  const calls = callsOf(answer?.payload.content ?? "");
  return calls.length > 0 && calls.every(({ name }) => name === requested?.payload.caller?.readTool) ? "read" : "agent";
}

function errorOf({ failed, answer }: RequestEvents, mask?: Mask): SpanDescription["error"] {
  const stopReason = answer?.payload.stopReason;
  // An answer that ran out of window is recorded with a failure too, though its caller has got it.
  if (answer && stopReason !== "error" && stopReason !== "aborted") return undefined;
  if (!failed) return { type: stopReason === "aborted" ? "aborted" : answer ? "_OTHER" : UNKNOWN_OUTCOME };
  const { kind, status, message } = failed.payload;
  return {
    type: kind === "other" ? String(status ?? "_OTHER") : kind,
    message: mask && !failed.erased ? errorMessage(message, mask) : undefined,
  };
}
