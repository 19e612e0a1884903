import type { Model, ModelProvider, ModelRequest, ModelResponse, StreamEvent } from "@openai/agents";
import { optionsSchema, text } from "@runledger/engine";
import { RunledgerError } from "@runledger/events";
import type { Forwarded } from "@runledger/requests";
import type { Ledger, Session } from "@runledger/runtime";
import type * as z from "zod";
import { chooseSession } from "../core/choose.ts";
import { type AdapterOptions, adapterOptions, converseIn, type Exchange } from "../core/converse.ts";
import { checkAdapter } from "../core/options.ts";
import { relay } from "../core/relay.ts";
import { noteRejections } from "./approvals.ts";
import { type Backend, backendOf } from "./backend.ts";
import { withChatEnd } from "./chat-end.ts";
import { AgentsJoiner } from "./joiner.ts";
import { splitSettings } from "./names.ts";
import { WireRequest } from "./request.ts";
import { answerForCaller, responseFromWire, responseToWire } from "./response.ts";
import { RunStep } from "./run.ts";
import { eventsToWire, originalOf } from "./stream.ts";
import { noteChoice } from "./turn.ts";
import { noteProvider, noteWrapped } from "./unrecorded.ts";

const ledgerModelOptions = optionsSchema({
  ...adapterOptions.shape,
  /** The model's name, for its limits and for the record. A Chat Completions model does not reveal its own. */
  model: text,
});

/** The options of {@link ledgerModel}. */
export interface LedgerModelOptions
  extends AdapterOptions<ModelRequest>,
    Omit<z.input<typeof ledgerModelOptions>, "session"> {}

type Streaming = Pick<Exchange<"openai-responses">, "signal" | "onEvent" | "onRound">;

/**
 * Wraps a model, so that its requests are recorded in a session, fitted to the window and recovered. Given a ledger, it
 * chooses the session for each request.
 */
export function ledgerModel(target: Session | Ledger, model: Model, options: LedgerModelOptions = {}): Model {
  checkAdapter("ledgerModel", target, options, ledgerModelOptions);
  if (typeof model?.getResponse !== "function") {
    throw new RunledgerError(
      "invalid_input",
      "ledgerModel needs a Model, such as an OpenAIResponsesModel. For a model's name, use ledgerProvider.",
    );
  }
  const backend = backendOf(model, options.model);
  const { session: option, thread, requestId, expectedSeq, messageId, answerId, ...rest } = options;
  /** The failures of requests that the ledger sends only once. */
  const unrecovered = new WeakSet<object>();

  const ask = async (given: ModelRequest, streaming?: Streaming): Promise<Forwarded> => {
    const { names, modelSettings, secrets } = splitSettings(given.modelSettings);
    const choice = await chooseSession(target, {
      request: given,
      messages: given.input,
      named: names.session,
      option,
      fallback: given.conversationId,
    });
    const { session } = choice;
    noteChoice(given, choice);
    const request = { ...given, modelSettings };
    const wire = new WireRequest(request, backend, streaming !== undefined);
    const step = new RunStep(session, request, { thread, requestId, expectedSeq, messageId, answerId, ...names });
    const { tools, handoffs, outputType } = request;
    let isOnce: boolean | undefined;
    const exchange: Exchange<"openai-responses"> = {
      dialect: "openai-responses",
      body: wire.body,
      unfitted: wire.unfitted,
      call: step.names(wire.body),
      droppedCalls: step.calls,
      handoffs: handoffs.map(({ toolName }) => toolName),
      classifies: outputType !== "text" && tools.length + handoffs.length === 0,
      mayGuard: tools.length + handoffs.length === 0,
      secrets: [...backend.secrets, ...secrets],
      signal: request.signal,
      send(body, info) {
        isOnce = info.once;
        return send(model, backend, wire.fitted(body, info), streaming !== undefined);
      },
      sendUnfitted(body, info) {
        isOnce = true;
        const sent = Object.is(body, wire.body) ? { ...request, signal: info.signal } : wire.fitted(body, info);
        return send(model, backend, sent, streaming !== undefined);
      },
      ...streaming,
    };
    await noteRejections(session, given);
    const forwarded = await converseIn(choice, exchange, rest).catch((error: unknown) => {
      if (isOnce) unrecovered.add(Object(error));
      throw error;
    });
    step.answered(forwarded);
    return forwarded;
  };

  return noteWrapped(target, {
    supportsPromptModelSelection: model.supportsPromptModelSelection,
    async getResponse(request: ModelRequest): Promise<ModelResponse> {
      const forwarded = await ask(request);
      const { response } = forwarded.last;
      return answerForCaller(answers.get(Object(response)) ?? responseFromWire(response), forwarded);
    },
    getStreamedResponse: (request) => streamOf((streaming) => ask(request, streaming), request.signal),
    // The ledger has already retried, so the runner should not. Its own timeouts and `unrecovered` are exempt.
    getRetryAdvice: (args) =>
      unrecovered.has(Object(args.error)) || (args.error instanceof Error && args.error.name === "ModelTimeoutError")
        ? model.getRetryAdvice?.(args)
        : { suggested: false, replaySafety: "unsafe", reason: "runledger has made every retry that could help." },
  });
}

/** Wraps every model that a provider gives. An agent names its model as usual, and keeps that model's defaults. */
export function ledgerProvider(
  target: Session | Ledger,
  provider: ModelProvider,
  options: AdapterOptions<ModelRequest> = {},
): ModelProvider {
  checkAdapter("ledgerProvider", target, options);
  noteProvider(target);
  return {
    getModel: async (name) =>
      ledgerModel(target, await provider.getModel(name), { ...options, model: name || undefined }),
  };
}

/** The model's own answer behind each response that the ledger was given. */
const answers = new WeakMap<object, ModelResponse>();

async function send(model: Model, backend: Backend, request: ModelRequest, stream = false): Promise<unknown> {
  if (stream) return eventsToWire(withChatEnd(model.getStreamedResponse(request)), backend);
  const answer = await model.getResponse(request);
  const response = responseToWire(answer, backend);
  answers.set(response, answer);
  return response;
}

async function* streamOf(
  ask: (streaming: Streaming) => Promise<Forwarded>,
  signal: AbortSignal | undefined,
): AsyncGenerator<StreamEvent, void> {
  const abandoned = new AbortController();
  let asked: Promise<void> | undefined;
  const events = relay<StreamEvent, void>((emit) => {
    const joiner = new AgentsJoiner();
    asked = ask({
      signal: signal ? AbortSignal.any([signal, abandoned.signal]) : abandoned.signal,
      onEvent(wire, readTool) {
        const event = originalOf(wire);
        if (event) joiner.push(event, readTool).forEach(emit);
      },
      onRound: (more) => (more ? joiner.endRound(true).forEach(emit) : undefined),
    }).then((forwarded) => joiner.end(forwarded).forEach(emit));
    return asked;
  });
  try {
    yield* events;
  } finally {
    // A reader that leaves early ends the request, and waits until that is recorded.
    abandoned.abort();
    await asked?.catch(() => undefined);
  }
}
