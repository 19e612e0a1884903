import type { CallbackManagerForLLMRun } from "@langchain/core/callbacks/manager";
import { stampRetryable } from "@langchain/core/errors";
import { BaseChatModel, type BindToolsInput } from "@langchain/core/language_models/chat_models";
import { type AIMessage, type AIMessageChunk, type BaseMessage, ToolMessage } from "@langchain/core/messages";
import { ChatGenerationChunk, type ChatResult } from "@langchain/core/outputs";
import { RunnableBinding, type RunnableConfig } from "@langchain/core/runnables";
import { RunledgerError } from "@runledger/events";
import { objectOf } from "@runledger/formats";
import type { Send, Session } from "@runledger/runtime";
import type { ModelRequest } from "langchain";
import { type AdapterOptions, converse } from "../core/converse.ts";
import { field } from "../core/json.ts";
import { ChunkJoiner, joinRounds, withLastText } from "./answer.ts";
import { recordAnswer, recordMessages, recordTool } from "./record.ts";
import { addedTools } from "./replay.ts";
import { eventsOf } from "./stream.ts";
import { forgetFailure } from "./tools.ts";
import { isAdjustable, paramsOf, request, type Upstream } from "./upstream.ts";

type CallOptions = BaseChatModel["ParsedCallOptions"];

/** One step of the agent. */
interface Step {
  session: Session;
  options: AdapterOptions;
  /** What the caller has bound to its model with `withConfig`. */
  config: RunnableConfig;
  answered: boolean;
}

/** Who watches an answer as it streams. */
interface Viewer {
  show(chunk: AIMessageChunk, readTool: string | undefined): Promise<void>;
  endRound(): void;
}

/**
 * Hands the agent a stand-in for its model. All else that the agent does, such as structured output, callbacks and
 * every way of streaming, then sees one ordinary call with one answer.
 */
export async function wrapModelCall<T>(
  session: Session,
  options: AdapterOptions,
  { model: given, messages, runtime }: Pick<ModelRequest<never, unknown>, "model" | "messages" | "runtime">,
  handler: (model: BaseChatModel) => T | PromiseLike<T>,
): Promise<T> {
  if (!ToolMessage.isInstance(messages.at(-1))) forgetFailure(session);
  const { model, config } = await unwrap(given, { configurable: runtime.configurable });
  const step: Step = { session, options, config, answered: false };
  const answer = await handler(new LedgerModel(step, { model, tools: [], settings: {} }));
  if (step.answered) return answer;
  throw new RunledgerError(
    "invalid_input",
    "Middleware that follows ledgerMiddleware has replaced the model or its answer, so the answer was not recorded. Put that middleware before ledgerMiddleware.",
  );
}

/** The chat model inside what `withConfig` and `initChatModel` make. */
async function unwrap(given: object, run: RunnableConfig): Promise<{ model: BaseChatModel; config: RunnableConfig }> {
  if (RunnableBinding.isRunnableBinding(given)) {
    const { model, config } = await unwrap(given.bound, run);
    return { model, config: { ...config, ...given.config, ...given.kwargs } };
  }
  const instance = field(given, "_getModelInstance");
  if (typeof instance === "function") return unwrap(await instance.call(given, run), run);
  if (isChatModel(given)) return { model: given, config: {} };
  throw new RunledgerError(
    "invalid_input",
    "ledgerMiddleware needs the agent's model to be a chat model, not a chain.",
  );
}

function isChatModel(value: object): value is BaseChatModel {
  return typeof field(value, "_llmType") === "function" && typeof field(value, "bindTools") === "function";
}

class LedgerModel extends BaseChatModel {
  readonly #step: Step;
  readonly #upstream: Upstream;
  /** The rounds of the latest answer. */
  #rounds: readonly AIMessage[] = [];

  constructor(step: Step, upstream: Upstream) {
    const { model } = upstream;
    const { tags, metadata, outputVersion } = model;
    super({ tags, metadata, outputVersion, callbacks: isAdjustable(model) ? model.callbacks : undefined });
    this.#step = step;
    this.#upstream = upstream;
    this.disableStreaming =
      model.disableStreaming || model._streamResponseChunks === BaseChatModel.prototype._streamResponseChunks;
  }

  // Other middleware and tracers go by these.
  override getName(suffix?: string): string {
    return this.#upstream.model.getName(suffix);
  }

  override get profile(): BaseChatModel["profile"] {
    return this.#upstream.model.profile;
  }

  override getLsParams(options: CallOptions): ReturnType<BaseChatModel["getLsParams"]> {
    return this.#upstream.model.getLsParams(options);
  }

  _llmType(): string {
    // The base class asks before this one's fields exist.
    return #upstream in this ? this.#upstream.model._llmType() : "runledger";
  }

  override bindTools(tools: BindToolsInput[], given: object = {}): ReturnType<BaseChatModel["withConfig"]> {
    const { callbacks, tags, metadata, runName, ...bound } = this.#step.config;
    const settings = { ...bound, ...given };
    const model = new LedgerModel(this.#step, { ...this.#upstream, tools, settings });
    return model.withConfig({ callbacks, tags, metadata, runName });
  }

  /** Chunks that have been shown cannot be taken back, so a structured answer is mended once they are one message. */
  override async invoke(...call: Parameters<BaseChatModel["invoke"]>): Promise<AIMessageChunk> {
    const message = await super.invoke(...call);
    // The agent sets this for every kind of model, beside that model's own option.
    if (this.#upstream.settings.response_format) message.content = withLastText(message.content, this.#rounds);
    return message;
  }

  async _generate(messages: BaseMessage[], options: CallOptions, run?: CallbackManagerForLLMRun): Promise<ChatResult> {
    if (field(this.#upstream.model, "streaming") === true && !this.disableStreaming) {
      let whole: ChatGenerationChunk | undefined;
      for await (const chunk of this._streamResponseChunks(messages, options, run))
        whole = whole?.concat(chunk) ?? chunk;
      return { generations: whole ? [whole] : [] };
    }
    const { rounds, readTool } = await this.#converse(messages, options.signal);
    const message = joinRounds(rounds, readTool);
    return { generations: [{ text: message.text, message }] };
  }

  override async *_streamResponseChunks(
    messages: BaseMessage[],
    options: CallOptions,
    run?: CallbackManagerForLLMRun,
  ): AsyncGenerator<ChatGenerationChunk> {
    const left = new AbortController();
    const joiner = new ChunkJoiner();
    const { readable, writable } = new TransformStream<AIMessageChunk, AIMessageChunk>();
    const writer = writable.getWriter();
    const signal = options.signal ? AbortSignal.any([options.signal, left.signal]) : left.signal;
    const finished = this.#converse(messages, signal, {
      show: (chunk, readTool) => writer.write(joiner.pass(chunk, readTool)),
      endRound: () => joiner.endRound(),
    }).then(async ({ rounds, readTool }) => {
      await writer.write(joiner.last(rounds, readTool));
      await writer.close();
    });
    void finished.catch((error: unknown) => writer.abort(error));
    try {
      for await (const message of readable) {
        const chunk = new ChatGenerationChunk({ text: message.text, message });
        yield chunk;
        await run?.handleLLMNewToken(chunk.text, undefined, undefined, undefined, undefined, { chunk });
      }
    } finally {
      left.abort();
    }
  }

  async #converse(
    messages: BaseMessage[],
    signal: AbortSignal | undefined,
    viewer?: Viewer,
  ): Promise<{ rounds: AIMessage[]; readTool: string | undefined }> {
    const { session, options } = this.#step;
    const upstream = this.#upstream;
    const rounds: AIMessage[] = [];
    let latest: AIMessage | undefined;
    const keep = (message: AIMessage): AIMessage => {
      latest = message;
      return message;
    };
    const send: Send<"ai-sdk"> = async (rendered, info) => {
      const body = objectOf(rendered);
      const sent = request(upstream, body, messages, info);
      if (info.purpose === "summary") return recordAnswer(await sent.invoke());
      if (!viewer) return recordAnswer(keep(await sent.invoke()));
      const readTool = addedTools(body)[0]?.function.name;
      return eventsOf(upstream.model._llmType(), await sent.stream(), (chunk) => viewer.show(chunk, readTool), keep);
    };
    const exchange = {
      dialect: "ai-sdk" as const,
      body: { ...paramsOf(upstream), messages: recordMessages(messages), tools: upstream.tools.map(recordTool) },
      secrets: [field(upstream.model, "apiKey")].filter((key) => typeof key === "string"),
      send,
      signal,
      // The viewer gets LangChain's own chunks. Listening tells the session that its output has been seen.
      onEvent: viewer && ((): void => undefined),
      onRound(): void {
        if (latest) rounds.push(latest);
        viewer?.endRound();
      },
    };
    const { readTool } = await converse(session, exchange, options).catch((error: unknown) => {
      // Whatever was worth another request has had it, so retrying middleware is told to leave this alone.
      throw stampRetryable(error, false);
    });
    this.#step.answered = true;
    this.#rounds = rounds;
    return { rounds, readTool };
  }
}
