import {
  APIError as AnthropicError,
  APIConnectionError,
  APIConnectionTimeoutError,
  APIUserAbortError,
} from "@anthropic-ai/sdk";
import { ApiError } from "@google/genai";
import { assembleStream, classifyError, EmptyResponseError, throwIfUnanswered } from "@runledger/formats";
import { APICallError, RetryError } from "ai";
import fc from "fast-check";
import { APIError as OpenAIError } from "openai";
import { describe, expect, test } from "vitest";
import { createProvider } from "../../../../test/provider/index.ts";
import { ask, DIALECTS, png, words } from "../../../../test/provider/support.ts";
import { SHAPES } from "./shapes.ts";

function verdict(error) {
  const { message: _message, status: _status, raw: _raw, ...rest } = classifyError(error);
  return rest;
}

function thrownBy(act) {
  try {
    act();
  } catch (error) {
    return error;
  }
  throw new Error("Nothing was thrown.");
}

const pushed = (dialect, event) => thrownBy(() => assembleStream(dialect).push(event));
const http = (status, rest = {}) => Object.assign(new Error("Request failed"), { status, ...rest });
const callError = (statusCode, body) =>
  new APICallError({
    message: "Failed",
    url: "http://localhost/?key=SECRET",
    requestBodyValues: { text: "SECRET prompt is too long" },
    responseHeaders: { cookie: "SECRET" },
    statusCode,
    responseBody: JSON.stringify(body),
  });

describe.each(SHAPES)("%s", (_, status, body, expected) => {
  const text = JSON.stringify(body);
  const headers = new Headers({ cookie: "SECRET" });

  test("is read as a body and inside each client's error, and no secret comes with it", () => {
    const errors = [
      body,
      http(status, { headers, error: body, text }),
      { status, headers: { cookie: "SECRET" }, error: body },
      AnthropicError.generate(status ?? 400, body, undefined, headers),
      OpenAIError.generate(status ?? 400, "error" in body ? body : { error: body }, undefined, headers),
      new ApiError({ status, message: text }),
      callError(status, body),
      new RetryError({
        message: "Gave up",
        reason: "maxRetriesExceeded",
        errors: [http(402), callError(status, body)],
      }),
      new Error("Step failed", { cause: new Error("Model failed", { cause: callError(status, body) }) }),
    ];
    expect(errors.map(verdict)).toStrictEqual(errors.map(() => expected));
    expect(JSON.stringify(errors.map(classifyError))).not.toContain("SECRET");
    expect(classifyError(callError(status, body)).raw).toEqual(body);
  });

  test("is read when nested in a JSON string", () => {
    const twice = JSON.stringify({ error: { message: text } });
    const errors = [text, new Error(`Upstream said: ${text}`), new Error(twice), JSON.stringify(text)];
    expect(errors.map(verdict)).toStrictEqual(errors.map(() => expected));
  });

  test("is read as an event of a stream", () => {
    const error = "error" in body ? body.error : body;
    const errors = [
      ...DIALECTS.map((dialect) => pushed(dialect, /chat|gemini/.test(dialect) ? { error } : { type: "error", error })),
      pushed("openai-responses", {
        type: "response.failed",
        response: { status: "failed", instructions: "SECRET", error },
      }),
    ];
    expect(errors.map(verdict)).toStrictEqual(errors.map(() => expected));
    expect(JSON.stringify(errors.map(classifyError))).not.toContain("SECRET");
  });
});

describe.each(DIALECTS)("the strict provider's refusal in %s", (dialect) => {
  const refusal = (options, body) =>
    createProvider(options)
      .send(dialect, body, { model: "m" })
      .then(() => undefined, classifyError);

  test.each([
    ["the window", { window: 50 }, { kind: "overflow" }],
    ["the body's bytes", { maxBytes: 50 }, { kind: "bytes" }],
    ["the allowance", { tokensPerMinute: 50 }, { limitTokens: 50, status: 429 }],
    ["an image's bytes", { maxImageBytes: 400 }, { itemLimits: { maxImageBytes: 300 } }],
    ["an image's side", { maxImageSide: 10 }, { itemLimits: { maxImageSide: 10 } }],
    ["the number of images", { maxImages: 1 }, { itemLimits: { maxImages: 1 } }],
    ["a text's length", { maxStringLengths: { text: 300 } }, { itemLimits: { maxTextLength: 300 } }],
    ["the output cap", { maxOutputTokens: 64 }, { kind: "output-cap", maxOutputTokens: 64 }],
  ])("for %s is understood", async (_, options, expected) => {
    const key = { "openai-responses": "max_output_tokens", "ai-sdk": "maxOutputTokens" }[dialect] ?? "max_tokens";
    const cap = dialect === "gemini" ? { generationConfig: { maxOutputTokens: 99 } } : { [key]: 99 };
    const images = [png(20, 20, 900), png(20, 20, 900)];
    expect(await refusal(options, { ...ask(dialect, words(100), images), ...cap })).toMatchObject(expected);
  });
});

test.each([
  ["a 400 with no body", OpenAIError.generate(400, undefined, "", new Headers()), "other"],
  ["a 413 with no body", OpenAIError.generate(413, undefined, "", new Headers()), "overflow"],
  ["a 413 with empty text", http(413, { text: "" }), "overflow"],
  ["a proxy's 413", http(413, { text: "<h1>Request Entity Too Large</h1>" }), "bytes"],
  ["a proxy's 502", http(502, { text: "<h1>Bad Gateway</h1>" }), "unavailable"],
  ["a 408", http(408), "unavailable"],
  ["digits in a message", new Error("429 files and 503 lines in 413 folders"), "other"],
  ["an empty response", new Error("Failed", { cause: new EmptyResponseError() }), "empty"],
  ["a broken connection", new TypeError("terminated"), "unavailable"],
  ["a reset", new Error("aborted", { cause: { code: "ECONNRESET" } }), "unavailable"],
  ["a client's connection error", new APIConnectionError({}), "unavailable"],
  ["a client's timeout", new APIConnectionTimeoutError(), "unavailable"],
  ["an abort", AbortSignal.abort().reason, "other"],
  ["a client's abort", new APIUserAbortError(), "other"],
  ["an abort that broke the connection", new TypeError("terminated", { cause: AbortSignal.abort().reason }), "other"],
])("%s is classified", (_, error, kind) => {
  expect(classifyError(error).kind).toBe(kind);
});

test("an AWS exception gives its status and its wait", () => {
  const error = Object.assign(new Error("Slow down."), {
    name: "ThrottlingException",
    $metadata: { httpStatusCode: 429 },
    $response: { headers: { "retry-after": "3" } },
  });
  expect(classifyError(error)).toStrictEqual({
    kind: "throttled",
    message: "Slow down.",
    status: 429,
    retryAfterMs: 3000,
  });
});

test("the message is the provider's own, and the body is kept whole", () => {
  const body = { type: "error", error: { type: "overloaded_error", message: "Overloaded" } };
  const error = AnthropicError.generate(529, body, undefined, new Headers());
  expect(classifyError(error)).toStrictEqual({ kind: "unavailable", message: "Overloaded", status: 529, raw: body });
});

test("the wait comes from the most exact header, and may be a date", () => {
  const wait = (headers) => classifyError(http(429, { headers, text: "Please try again in 9s" })).retryAfterMs;
  expect(wait(new Headers({ "retry-after-ms": "1500", "retry-after": "2" }))).toBe(1500);
  expect(wait({ "Retry-After": "2" })).toBe(2000);
  expect(wait({ "retry-after": new Date(0).toUTCString() })).toBe(0);
  expect(wait({ "retry-after": new Date(Date.now() + 3_600_000).toUTCString() })).toBeGreaterThan(3_000_000);
  expect(wait({ "retry-after": "-1" })).toBe(9000);
});

test("no value makes the classifier throw", () => {
  const loop = new Error("Loop");
  loop.cause = loop;
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  const deep = Array.from({ length: 50_000 }).reduce((error) => ({ error }), {});
  for (const error of [undefined, null, 1n, Symbol("x"), loop, proxy, deep, "{".repeat(1e6), "9".repeat(1e6)]) {
    expect(classifyError(error)).toMatchObject({ kind: "other", message: expect.any(String) });
  }
  const anything = fc.anything({
    key: fc.constantFrom("error", "message", "cause", "status", "headers", "body"),
    withBigInt: true,
  });
  fc.assert(
    fc.property(anything, (error) => JSON.stringify(classifyError(error)).length > 0),
    { seed: 1 },
  );
});

test("a 200 that is really an error is thrown, and an answer is not", () => {
  const kindOf = (dialect, body) => classifyError(thrownBy(() => throwIfUnanswered(dialect, body))).kind;
  expect(kindOf("openai-chat", { error: { code: 402, message: "Pay." } })).toBe("billing");
  expect(kindOf("openai-chat", { choices: [{ error: { code: 502, message: "Down." } }] })).toBe("unavailable");
  expect(kindOf("openai-responses", { status: "failed", error: { code: "context_length_exceeded" } })).toBe("overflow");
  expect(kindOf("openai-responses", { status: "failed", error: null })).toBe("other");
  expect(() => throwIfUnanswered("openai-responses", { status: "completed", error: null, output: [] })).not.toThrow();
});
