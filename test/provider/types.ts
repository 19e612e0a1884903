import type { Fields } from "./rules/checks.ts";

export type Dialect = "anthropic" | "openai-chat" | "openai-responses" | "gemini" | "ai-sdk";

export interface ProviderOptions {
  /** The model. Without one, every reply is "Done." */
  script?: (request: ModelRequest) => Reply | Promise<Reply>;
  /** In tokens. No limit by default. */
  window?: number;
  /** Whether input plus the output cap must fit the window. By default only Anthropic checks that. */
  windowCountsOutput?: boolean;
  maxOutputTokens?: number;
  maxBytes?: number;
  /** "context_length_exceeded" refuses a body over `maxBytes` as an overflow with no numbers. */
  bytesRefusal?: "too_large" | "context_length_exceeded";
  tokensPerMinute?: number;
  /** Refusals for tokens, by the window or the allowance, arrive inside a stream that began with a 200. */
  refuseInStream?: boolean;
  /** The clock of the allowance and the cache, in milliseconds. */
  now?: () => number;
  maxImages?: number;
  /** Of the base64 text. */
  maxImageBytes?: number;
  /** In pixels. */
  maxImageSide?: number;
  /** The longest string that a field may hold, by the field's name: `{ arguments: 1000 }`. */
  maxStringLengths?: Record<string, number>;
  /** Names or dotted paths, such as "generationConfig.temperature". */
  unsupportedParameters?: string[] | ((model: string) => string[]);
  minCacheTokens?: number;
  /** Binds each Anthropic thinking block to all that precedes it. */
  binding?: boolean;
  /** Whether Gemini signs calls and wants the current turn's signed. By default all but Gemini 1 and 2 do. */
  thoughtSignatures?: boolean;
  foreignSignatures?: "refuse" | "accept";
  /** False empties `body`, `raw` and `text` in the log, so that a long replay fits in memory. */
  logBodies?: boolean;
}

export interface ModelRequest {
  dialect: Dialect;
  model: string;
  body: Fields;
  raw: string;
  bytes: number;
  tokens: number;
  headers: Record<string, string>;
  stream: boolean;
  /** The `runledger-purpose` header. */
  purpose: string | undefined;
  /** A native compaction. The reply's text becomes the summary. */
  compact: boolean;
  /** Everything that the model can read, what a native compaction holds included. */
  text: string;
  toolNames: string[];
  /** The tool results that follow the model's last output. */
  lastResults: { id: string | undefined; name: string | undefined; text: string }[];
  /** Aborts when the client goes away. */
  signal: AbortSignal;
}

export interface HttpError {
  status: number;
  body?: unknown;
  headers?: Record<string, string>;
}

export interface Usage {
  /** The whole prompt, cached tokens included. */
  input: number;
  cacheRead: number;
  cacheWrite: number;
  /** Thinking included. */
  output: number;
  thinking: number;
}

export interface Reply {
  /** Cut short, as a model's is, when it exceeds the request's output cap. */
  text?: string;
  calls?: { name: string; input: unknown; id?: string }[];
  thinking?: boolean | string;
  /** Anthropic sends the thinking as `redacted_thinking`. */
  redacted?: boolean;
  /** "length" and "refusal" are put in each API's words. Anything else is sent as it is. */
  stop?: string;
  usage?: Partial<Usage>;
  error?: HttpError;
  /** Ends the stream with this error. A request that does not stream gets it as `error`. */
  streamError?: HttpError;
  /** Breaks the connection. */
  die?: boolean;
  /** Ends a stream cleanly, with the rest of its events left out. */
  endEarly?: boolean;
  /** Pauses the stream, or delays a whole response, until this resolves. */
  hold?: PromiseLike<unknown>;
  /** How many deltas precede `streamError`, `die`, `endEarly` or `hold`: by default one, or none if the reply has no output. */
  after?: number;
}

export interface LoggedRequest extends ModelRequest {
  /** Undefined until the answer begins, and for good if the connection breaks first. */
  status?: number;
  /** `kind` names the rule. A scripted error has the kind "script". */
  refusal?: { kind: Problem["kind"] | "script"; message: string; body: unknown };
  usage?: Usage;
  response?: Fields;
  disconnected: boolean;
}

/** Why a request is refused, before an API puts it in its own words. */
export type Problem =
  | { kind: "invalid" | "signature" | "binding"; message: string; code?: string; status?: number }
  | { kind: "parameter"; name: string }
  | { kind: "bytes"; limit: number }
  | { kind: "window"; sizes?: { input: number; limit: number } }
  | { kind: "window-with-output"; input: number; output: number; limit: number }
  | { kind: "output-cap"; output: number; limit: number }
  | { kind: "over-allowance" | "throttled"; limit: number; used: number; requested: number; waitMs: number }
  | { kind: "image"; message: string }
  | { kind: "string"; path: string; length: number; limit: number };
