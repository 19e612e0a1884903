import type { Api, Exchange, Output } from "./api.ts";
import { aiSdk } from "./apis/ai-sdk.ts";
import { anthropic } from "./apis/anthropic.ts";
import { gemini } from "./apis/gemini.ts";
import { openaiChat } from "./apis/openai-chat.ts";
import { openaiResponses } from "./apis/openai-responses.ts";
import { PrefixCache } from "./cache.ts";
import { Issuer } from "./issuer.ts";
import * as limits from "./limits.ts";
import { describePrompt, prefixesOf, textOf } from "./prompt.ts";
import { type Fields, fields, isObject } from "./rules/checks.ts";
import { countTokens } from "./tokens.ts";
import type { Dialect, HttpError, LoggedRequest, Problem, ProviderOptions, Reply } from "./types.ts";

const APIS: Record<Dialect, Api> = {
  anthropic,
  "openai-chat": openaiChat,
  "openai-responses": openaiResponses,
  gemini,
  "ai-sdk": aiSdk,
};
const TOKEN_PROBLEMS: Problem["kind"][] = ["window", "window-with-output", "over-allowance", "throttled"];

export interface Incoming {
  dialect: Dialect;
  /** Undefined when `raw` is not JSON. */
  body: unknown;
  raw: string;
  http: boolean;
  headers: Record<string, string> | undefined;
  purpose: string | undefined;
  model: string | undefined;
  stream: boolean;
  compact: boolean;
  signal: AbortSignal;
}

export type Step = { kind: "event" | "error"; event: Fields } | { kind: "die" };

export type Answer =
  | { kind: "json"; response: Fields }
  | { kind: "error"; error: HttpError }
  | { kind: "stream"; steps: AsyncIterable<Step> }
  | { kind: "die" };

/** Judges requests and answers them, whatever carries them. */
export class Engine {
  options: ProviderOptions;
  readonly requests: LoggedRequest[] = [];
  readonly #issuer = new Issuer();
  readonly #cache = new PrefixCache();
  readonly #allowance = new limits.Allowance();

  constructor(options: ProviderOptions) {
    this.options = { ...options };
  }

  /** Makes these signatures and encrypted contents invalid, or all that were issued so far. */
  revoke(blobs?: string[]): void {
    this.#issuer.revoke(blobs);
  }

  protected async answer(incoming: Incoming): Promise<Answer> {
    const { dialect, raw, stream, signal, purpose, headers } = incoming;
    const api = APIS[dialect];
    const { options } = this;
    const body = fields(incoming.body);
    const model = incoming.model ?? textOf(body.model ?? "test-model");
    const compact = dialect === "anthropic" ? Boolean(body.compaction) : incoming.compact;
    const exchange: Exchange = { body, model, compact, headers, options, issuer: this.#issuer };
    exchange.body = api.resolve?.(exchange) ?? body;
    const pieces = api.read(exchange);
    const prefixes = prefixesOf(pieces, `${dialect} ${model}`, api.imageTokens);
    const request: LoggedRequest = {
      ...{ dialect, model, body, raw, stream, purpose, compact, signal },
      ...describePrompt(pieces),
      headers: headers ?? {},
      bytes: Buffer.byteLength(raw),
      tokens: prefixes.at(-1)?.tokens ?? 0,
      disconnected: false,
    };
    const logged = this.#log(request);

    const now = (options.now ?? Date.now)();
    const problem: Problem | undefined =
      limits.checkBytes(api, exchange, request.bytes) ??
      (isObject(incoming.body) ? undefined : { kind: "invalid", message: "The request body is not a JSON object" }) ??
      limits.checkParameters(api, exchange, incoming.http) ??
      limits.checkStrings(api, exchange) ??
      limits.checkStructure(request, exchange) ??
      limits.checkImages(api, request, exchange, pieces) ??
      api.verify?.(exchange) ??
      limits.checkWindow(api, request, exchange) ??
      this.#allowance.spend(request.tokens, options.tokensPerMinute, now);

    let reply: Reply;
    if (problem) {
      const error = api.refuse(problem, model);
      reply = options.refuseInStream && TOKEN_PROBLEMS.includes(problem.kind) ? { streamError: error } : { error };
    } else reply = (await options.script?.(request)) ?? { text: "Done." };

    const error = reply.error ?? reply.streamError;
    if (error) {
      const message = textOf(fields(fields(error.body).error).message ?? error.body);
      logged.refusal = { kind: problem?.kind ?? "script", message, body: error.body };
    }
    const whole = !stream || reply.error !== undefined;
    if (whole) await held(reply, signal);
    if (signal.aborted || (whole && reply.die)) return { kind: "die" };
    logged.status = whole && error ? error.status : 200;
    if (whole && error) return { kind: "error", error };

    const minTokens = options.minCacheTokens ?? api.minCacheTokens;
    const cached = this.#cache.use(error ? [] : prefixes, dialect === "anthropic", minTokens, now);
    const output = outputOf(reply, compact, Number(api.outputCap(body) ?? Number.POSITIVE_INFINITY));
    output.usage = {
      ...output.usage,
      input: request.tokens,
      ...(reply.usage?.input === undefined && cached),
      ...reply.usage,
    };
    const response = api.respond(exchange, output);
    if (!error) Object.assign(logged, { response, usage: output.usage });
    if (whole) return { kind: "json", response };
    return { kind: "stream", steps: play(api, api.events(response, body), reply, signal) };
  }

  #log(request: LoggedRequest): LoggedRequest {
    const logged = this.options.logBodies === false ? { ...request, body: {}, raw: "", text: "" } : request;
    this.requests.push(logged);
    noteDisconnect(logged);
    return logged;
  }
}

function noteDisconnect(logged: LoggedRequest): void {
  logged.disconnected = logged.signal.aborted;
  logged.signal.addEventListener("abort", () => {
    logged.disconnected = true;
  });
}

function outputOf(reply: Reply, compact: boolean, cap: number): Output {
  const thinking =
    compact || reply.thinking === false ? undefined : reply.thinking === true ? "Let me think." : reply.thinking;
  let { text, stop, calls = [] } = reply;
  if (compact) [text, calls] = [text ?? "A summary of the conversation.", []];
  while (text && countTokens(text) > cap) {
    const points = [...text];
    text = points.slice(0, Math.floor((points.length * cap) / countTokens(text))).join("");
    [stop, calls] = ["length", []];
  }
  const thought = countTokens(thinking ?? "");
  const said = countTokens([text ?? "", ...calls.map((call) => call.name + textOf(call.input))].join(""));
  const usage = { input: 0, cacheRead: 0, cacheWrite: 0, output: thought + said, thinking: thought };
  return { text, thinking, calls, stop, redacted: reply.redacted, usage };
}

async function held({ hold }: Reply, signal: AbortSignal): Promise<void> {
  if (!hold || signal.aborted) return;
  await Promise.race([hold, new Promise((resolve) => signal.addEventListener("abort", resolve))]);
}

async function* play(api: Api, events: Fields[], reply: Reply, signal: AbortSignal): AsyncGenerator<Step> {
  const ends = [api.openingEvents, ...events.flatMap((event, index) => (api.isDelta(event) ? index + 1 : []))];
  // The last event always waits, or there would be nothing to interrupt.
  const cut = Math.min(ends[Math.min(reply.after ?? 1, ends.length - 1)] ?? 0, events.length - 1);
  for (const [index, event] of events.entries()) {
    if (index === cut) await held(reply, signal);
    if (signal.aborted || (index === cut && reply.die)) return yield { kind: "die" };
    if (index === cut && reply.endEarly) return;
    if (index === cut && reply.streamError) {
      for (const failure of api.errorEvents(reply.streamError, events.slice(0, cut)))
        yield { kind: "error", event: failure };
      return;
    }
    yield { kind: "event", event };
  }
}
