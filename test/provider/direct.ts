import { APIError as AnthropicError } from "@anthropic-ai/sdk/core/error";
import { APICallError } from "ai";
import { APIError as OpenAiError } from "openai/core/error";
import { Engine, type Step } from "./engine.ts";
import { textOf } from "./prompt.ts";
import { type Fields, fields } from "./rules/checks.ts";
import type { Dialect, HttpError } from "./types.ts";

export interface SendOptions {
  model?: string;
  purpose?: string;
  /** Asks for a native compaction: /responses/compact, or Anthropic's `compaction` parameter. */
  compact?: boolean;
  /** The same as `stream: true` in the body, which Gemini's REST body has no field for. */
  stream?: boolean;
  /** With these, Anthropic's beta features need their `anthropic-beta` header, as they do over HTTP. */
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export class Provider extends Engine {
  /** Resolves to the response, or to the stream's events. Rejects as the API's official client does. */
  async send(dialect: Dialect, given: unknown, options: SendOptions = {}): Promise<Fields | AsyncIterable<Fields>> {
    const { model, headers, compact = false, purpose = headers?.["runledger-purpose"] } = options;
    if (compact && dialect !== "anthropic" && dialect !== "openai-responses")
      throw new Error(`${dialect} has no native compaction`);
    options.signal?.throwIfAborted();
    const sent = { ...fields(given) };
    const stream = options.stream ?? sent.stream === true;
    if (dialect === "gemini") delete sent.stream;
    if (dialect === "anthropic" && compact) sent.compaction ??= { type: "summarize" };
    const raw = JSON.stringify(sent);
    // The AI SDK's messages may hold URLs and bytes, which JSON would spoil.
    const body: unknown = dialect === "ai-sdk" ? sent : JSON.parse(raw);

    const client = new AbortController();
    const leave = (): void => client.abort(options.signal?.reason);
    const finish = (): void => options.signal?.removeEventListener("abort", leave);
    options.signal?.addEventListener("abort", leave);
    const { signal } = client;
    const answer = await this.answer({
      dialect,
      body,
      raw,
      http: false,
      headers,
      purpose,
      model,
      stream,
      compact,
      signal,
    });
    if (answer.kind === "stream") return eventsOf(dialect, answer.steps, client, finish);
    finish();
    if (answer.kind === "json") return overTheWire(answer.response);
    throw answer.kind === "error" ? clientError(dialect, answer.error) : broken(signal);
  }
}

const overTheWire = (value: Fields): Fields => fields(JSON.parse(JSON.stringify(value)));
const broken = (signal: AbortSignal): unknown => (signal.aborted ? signal.reason : new TypeError("terminated"));

async function* eventsOf(
  dialect: Dialect,
  steps: AsyncIterable<Step>,
  client: AbortController,
  finish: () => void,
): AsyncGenerator<Fields> {
  let leftEarly = false;
  try {
    for await (const step of steps) {
      if (step.kind === "die") throw broken(client.signal);
      // The clients of the other two hand an error event to their caller.
      const throws = step.kind === "error" && dialect !== "openai-responses" && dialect !== "ai-sdk";
      if (throws) throw streamError(dialect, step.event);
      leftEarly = true;
      yield overTheWire(step.event);
      leftEarly = false;
    }
  } finally {
    if (leftEarly) client.abort();
    finish();
  }
}

function streamError(dialect: Dialect, event: Fields): Error {
  if (dialect === "anthropic") return new AnthropicError(undefined, event, undefined, new Headers());
  if (dialect === "openai-chat") return new OpenAiError(undefined, fields(event.error), undefined, new Headers());
  return clientError(dialect, { status: Number(fields(event.error).code), body: event });
}

function clientError(dialect: Dialect, { status, body, headers: given = {} }: HttpError): Error {
  const headers = new Headers(given);
  const text = textOf(body);
  const [json, message] = typeof body === "object" ? [fields(body), undefined] : [undefined, text];
  const { error } = fields(body);
  switch (dialect) {
    case "anthropic":
      return AnthropicError.generate(status, json, message, headers);
    case "openai-chat":
    case "openai-responses":
      return OpenAiError.generate(status, json, message, headers);
    case "gemini":
      return Object.assign(new Error(text), { name: "ApiError", status, error, headers });
    case "ai-sdk": {
      const call = {
        url: "",
        requestBodyValues: {},
        statusCode: status,
        responseHeaders: given,
        responseBody: text,
        data: body,
      };
      return Object.assign(new APICallError({ ...call, message: textOf(fields(error).message ?? text) }), {
        status,
        error,
        headers,
      });
    }
  }
}
