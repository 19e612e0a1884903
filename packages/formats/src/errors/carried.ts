import { type Dialect, isJsonObject } from "@runledger/events";
import { gatherEvidence, isExceptionKey } from "./evidence.ts";
import { EmptyResponseError, NoAnswerError } from "./failure.ts";

/** An error that came with a 200, as a body or as an event of a stream. */
export class ProviderError extends Error {
  override name = "ProviderError";
  readonly error: unknown;

  constructor(error: unknown) {
    super(gatherEvidence(error).message ?? "The provider reported an error and gave no message.");
    this.error = error instanceof Error ? error : copyOf(error);
  }
}

function copyOf(value: unknown): unknown {
  try {
    return structuredClone(value);
  } catch {
    return value;
  }
}

/** Throws if a response, or an event of a stream, is really an error. `classifyError` reads what is thrown. */
export function throwIfError(dialect: Dialect, response: unknown): void {
  const error = errorIn(dialect, response);
  if (error === undefined) return;
  throw error instanceof Error ? error : new ProviderError(error);
}

/** Throws if a whole response is an error or holds nothing. A blocked prompt is an answer. */
export function throwIfUnanswered(dialect: Dialect, response: unknown): void {
  // This is what the official clients make of a 204 and of a body with no bytes.
  if (response === null || response === "") throw new EmptyResponseError();
  throwIfError(dialect, response);
  const { choices, candidates, usageMetadata, promptFeedback } = Object(response);
  const isNone = (list: unknown): boolean => list === null || (Array.isArray(list) && list.length === 0);
  const unanswered =
    dialect === "gemini"
      ? !promptFeedback?.blockReason && (isNone(candidates) || (usageMetadata && !candidates))
      : dialect === "openai-chat" && isNone(choices);
  if (unanswered) throw new NoAnswerError();
}

function errorIn(dialect: Dialect, value: unknown): unknown {
  if (Array.isArray(value)) return errorIn(dialect, value.find(isJsonObject));
  if (!isJsonObject(value)) return undefined;
  // A tool's error is part of an answer.
  if (dialect === "ai-sdk") return value.type === "error" ? (value.error ?? value) : undefined;
  if (value.type === "error" || value.object === "error" || Object.keys(value).some(isExceptionKey)) return value;
  if (value.type === "response.failed") return errorIn(dialect, value.response) ?? { type: value.type };
  // The rest of a response repeats the request, so it is left behind.
  if (value.error) return { error: value.error };
  if (dialect === "openai-responses" && value.status === "failed") return { status: value.status };
  return dialect === "openai-chat" && Array.isArray(value.choices) ? errorIn(dialect, value.choices) : undefined;
}
