// LangChain takes a stream that stops early for a whole answer, and completes the arguments of its calls.

import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { type AIMessage, AIMessageChunk } from "@langchain/core/messages";
import { CutStreamError, objectOf } from "@runledger/formats";
import { withFields } from "../core/copy.ts";
import { field, parsedIfJson } from "../core/json.ts";
import { type StreamWatch, watchingFetch } from "../core/watch.ts";

/** The kinds of model that are known to say why a stream ended. */
const GIVE_REASONS = new Set<unknown>([
  "anthropic",
  "openai",
  "azure_openai",
  "googlegenerativeai",
  "chat_bedrock_converse",
  "groq",
  "mistral_ai",
  "ollama",
]);
const REASON_FIELD = /^(?:(?:finish|stop|done)_?reason|messageStop|done)$/i;

/** The model instances that have given a finish reason, by way of streaming. From then on, its absence means a cut. */
const gaveReason = { chunks: new WeakSet<object>(), events: new WeakSet<object>() };

/** Whether a message, or a chunk of one, says why the answer ended. */
export function givesReason({ response_metadata: metadata, additional_kwargs: more }: AIMessage): boolean {
  const fields = [...Object.entries(metadata), ...Object.entries(more)];
  return (
    fields.some(([name, value]) => value && REASON_FIELD.test(name)) ||
    /^(completed|incomplete)$/.test(String(metadata.status))
  );
}

/** A subclass, such as ChatDeepSeek, has a name of its own, but streams as the class that it extends. */
function isKnownToGiveReasons(model: BaseChatModel): boolean {
  // Mistral's class passes the reason on only together with the usage.
  if (model._llmType() === "mistral_ai" && field(model, "streamUsage") === false) return false;
  for (let at: unknown = model; at; at = Object.getPrototypeOf(at)) {
    const llmType = field(at, "_llmType");
    if (typeof llmType === "function" && GIVE_REASONS.has(llmType.call(model))) return true;
  }
  return false;
}

function hasUnfinishedCall(message: AIMessage): boolean {
  const written = AIMessageChunk.isInstance(message) ? (message.tool_call_chunks ?? []) : [];
  const invalid = message.contentBlocks.filter(({ type }) => type === "invalid_tool_call");
  return [...written, ...invalid].some((call) => {
    const args = field(call, "args");
    return typeof args === "string" && /^\s*\{/.test(args) && parsedIfJson(args) === args;
  });
}

/** Tells how one request's stream ended. */
export class StreamEnd {
  readonly #model: BaseChatModel;
  #watch: StreamWatch | undefined;

  constructor(model: BaseChatModel) {
    this.#model = model;
  }

  /** Whether the provider's HTTP stream is watched. Otherwise only LangChain's chunks are known. */
  get isWatched(): boolean {
    return this.#watch !== undefined;
  }

  /** A copy whose streams are watched, if the model uses OpenAI's or Anthropic's client. Otherwise the model itself. */
  watching<Model extends object>(model: Model): Model {
    const withFetch = (options: unknown): { fetch: typeof fetch } => ({
      ...Object(options),
      fetch: watchingFetch(field(options, "fetch"), (watch) => (this.#watch = watch)),
    });
    // ChatOpenAI makes itself anew from `fields`, and leaves its requests to two inner models.
    const changesOf = (holder: unknown, options: readonly string[]): object =>
      Object.fromEntries([
        ...options.map((name) => [name, withFetch(field(holder, name))]),
        ...["completions", "responses", "client", "streamingClient"].flatMap((name) => {
          const inner = field(holder, name);
          return inner ? [[name, /client/i.test(name) ? watchingClient(inner, withFetch) : this.watching(inner)]] : [];
        }),
      ]);
    if (field(model, "createStreamWithRetry")) return withFields(model, changesOf(model, ["clientOptions"]));
    if (!field(model, "_getClientOptions")) return model;
    const fields = field(model, "fields");
    return withFields(model, {
      ...changesOf(model, ["clientConfig"]),
      ...(fields ? { fields: { ...objectOf(fields), ...changesOf(fields, ["configuration"]) } } : {}),
    });
  }

  /**
   * Throws if the answer is known to be cut. `way` is how it was streamed; without one, only a watched stream can show
   * a cut. `saidWhy` means that an event gave a finish reason which the message does not hold.
   */
  check(message: AIMessage, way?: keyof typeof gaveReason, hasReason = false): void {
    const model = this.#model;
    if (hasReason || givesReason(message)) {
      if (way) gaveReason[way].add(model);
      return;
    }
    // A proxy that gives up may still close the stream properly, but it has no usage to report.
    const isCut = this.#watch
      ? !this.#watch.isWhole || !message.usage_metadata?.output_tokens || hasUnfinishedCall(message)
      : way && (gaveReason[way].has(model) || isKnownToGiveReasons(model) || hasUnfinishedCall(message));
    if (isCut) throw new CutStreamError();
  }
}

/** A watched copy of a model's existing client. A subclass may not survive copying, so it is left unwatched. */
function watchingClient(client: object, withFetch: (options: unknown) => { fetch: typeof fetch }): unknown {
  const withOptions = field(client, "withOptions");
  if (typeof withOptions !== "function" || !/^(OpenAI|Anthropic)$/.test(client.constructor.name)) return client;
  return withOptions.call(client, withFetch({ fetch: field(client, "fetch") }));
}
