// What Chat Completions and Responses share.
import { type Api, retryAfter } from "../api.ts";
import type { HttpError, Problem } from "../types.ts";

const CONTENT_CHARS = 10_485_760;
export const CREATED_AT = 1_700_000_000;

export const openai: Pick<Api, "limits" | "minCacheTokens" | "requiredParameters" | "imageTokens"> = {
  limits: {
    maxBytes: 50 * 2 ** 20,
    maxImages: 500,
    maxStringLengths: { content: CONTENT_CHARS, text: CONTENT_CHARS, output: CONTENT_CHARS, arguments: 1_048_576 },
  },
  minCacheTokens: 1024,
  requiredParameters: ["model"],
  imageTokens({ width, height }) {
    const scale = Math.min(1, 2048 / Math.max(width, height), 768 / Math.min(width, height));
    return 85 + 170 * Math.ceil((width * scale) / 512) * Math.ceil((height * scale) / 512);
  },
};

/** `history` is the parameter that holds the conversation. An overflow of "input" comes with no numbers. */
export function refuseAsOpenAi(problem: Problem, model: string, history: "messages" | "input"): HttpError {
  const error = (message: string, code: string | null, param: string | null, status = 400): HttpError => ({
    status,
    body: { error: { message, type: status === 429 ? "tokens" : "invalid_request_error", param, code } },
  });
  const overflow = (limit?: number, detail?: string): HttpError => {
    const message =
      history === "input" || limit === undefined
        ? "Your input exceeds the context window of this model. Please adjust your input and try again."
        : `This model's maximum context length is ${limit} tokens. However, ${detail}. Please reduce the length of the messages.`;
    return error(message, "context_length_exceeded", history);
  };
  const where = `for ${model} in organization org-test on tokens per min (TPM)`;
  switch (problem.kind) {
    case "invalid":
    case "signature":
    case "binding":
      return error(problem.message, problem.code ?? null, history, problem.status);
    case "image":
      return error(problem.message, "invalid_image", history);
    case "parameter":
      return error(
        `Unsupported parameter: '${problem.name}' is not supported with this model.`,
        "unsupported_parameter",
        problem.name,
      );
    case "bytes":
      return error("Request exceeds the maximum size", "request_too_large", null, 413);
    case "window":
      return overflow(problem.sizes?.limit, `your messages resulted in ${problem.sizes?.input} tokens`);
    case "window-with-output": {
      const { input, output, limit } = problem;
      return overflow(
        limit,
        `you requested ${input + output} tokens (${input} in the messages, ${output} in the completion)`,
      );
    }
    case "output-cap": {
      const message = `max_tokens is too large: ${problem.output}. This model supports at most ${problem.limit} completion tokens, whereas you provided ${problem.output}.`;
      return error(message, "invalid_value", "max_tokens");
    }
    case "string": {
      const message = `Invalid '${problem.path}': string too long. Expected a string with maximum length ${problem.limit}, but got a string with length ${problem.length} instead.`;
      return error(message, "string_above_max_length", problem.path);
    }
    case "over-allowance":
      return error(
        `Request too large ${where}: Limit ${problem.limit}, Requested ${problem.requested}.`,
        "rate_limit_exceeded",
        null,
        429,
      );
    case "throttled": {
      const { limit, used, requested, waitMs } = problem;
      const message = `Rate limit reached ${where}: Limit ${limit}, Used ${used}, Requested ${requested}. Please try again in ${waitMs / 1000}s.`;
      return { ...error(message, "rate_limit_exceeded", null, 429), headers: retryAfter(waitMs) };
    }
  }
}
