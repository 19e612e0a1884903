import type { Model, ModelProvider, ModelRequest, ModelResponse, StreamEvent } from "@openai/agents";
import { RunledgerError } from "@runledger/events";
import type { Session } from "@runledger/runtime";
import { text } from "@runledger/runtime/options";
import { type AdapterOptions, type Conversed, converse, type Exchange } from "../core/converse.ts";
import { field } from "../core/json.ts";
import { checkAdapter } from "../core/options.ts";
import { relay } from "../core/relay.ts";
import { OneStream } from "./one-stream.ts";
import { type Backend, requestFromWire, requestToWire } from "./request.ts";
import { answerForCaller, responseToWire } from "./response.ts";
import { eventsToWire, originalOf } from "./stream.ts";

/** The options of {@link ledgerModel}. */
export interface LedgerModelOptions extends AdapterOptions {
  /** The model's name, for its limits and for the record. A Chat Completions model does not reveal its own. */
  model?: string;
}

type Streaming = Pick<Exchange<"openai-responses">, "signal" | "onEvent" | "onRound">;

/** Wraps a model, so that its requests are recorded in the session, fitted to the window and recovered. */
export function ledgerModel(session: Session, model: Model, options: LedgerModelOptions = {}): Model {
  checkAdapter("ledgerModel", session, options, { model: text });
  if (typeof model?.getResponse !== "function") {
    throw new RunledgerError(
      "invalid_input",
      "ledgerModel needs a Model, such as an OpenAIResponsesModel. For a model's name, use ledgerProvider.",
    );
  }
  const backend = backendOf(model, options.model);
  const answers = new WeakMap<object, ModelResponse>();

  const ask = (request: ModelRequest, streaming?: Streaming): Promise<Conversed> => {
    const send: Exchange<"openai-responses">["send"] = async (body, info) => {
      const fitted = requestFromWire(body, info, request, backend);
      if (streaming && info.purpose === "agent") return eventsToWire(model.getStreamedResponse(fitted));
      const answer = await model.getResponse(fitted);
      const response = responseToWire(answer);
      answers.set(response, answer);
      return response;
    };
    const body = requestToWire(request, backend, streaming !== undefined);
    const exchange = { body, send, signal: request.signal, secrets: backend.secrets, ...streaming };
    return converse(session, { dialect: "openai-responses", ...exchange }, options);
  };

  return {
    supportsPromptModelSelection: model.supportsPromptModelSelection,
    async getResponse(request: ModelRequest): Promise<ModelResponse> {
      const { rounds, readTool } = await ask(request);
      const all = rounds.flatMap(({ response }) => answers.get(Object(response)) ?? []);
      const last = all.pop();
      if (!last) throw new Error("every round should have the model's own answer behind it");
      return answerForCaller(last, all, readTool);
    },
    getStreamedResponse: (request) => streamOf((streaming) => ask(request, streaming), request.signal),
    // Recovery has been tried by now, and a retry by the runner would multiply it. Its own timeout is its own affair.
    getRetryAdvice: (args) =>
      args.error instanceof Error && args.error.name === "ModelTimeoutError"
        ? model.getRetryAdvice?.(args)
        : { suggested: false, replaySafety: "unsafe", reason: "runledger has made every retry that could help." },
  };
}

/** Wraps every model that a provider gives. An agent names its model as usual, and so keeps that name's default settings. */
export function ledgerProvider(session: Session, provider: ModelProvider, options: AdapterOptions = {}): ModelProvider {
  checkAdapter("ledgerProvider", session, options);
  return {
    getModel: async (name) =>
      ledgerModel(session, await provider.getModel(name), { ...options, model: name || undefined }),
  };
}

/**
 * Goes by private fields and the names of classes, because importing the SDK replaces the process's default provider and
 * exporter. A model that has none of them is driven through the public interface alone, under the default limits.
 */
function backendOf(model: Model, given: string | undefined): Backend & { secrets: string[] } {
  const classes: string[] = [];
  for (let at = Object.getPrototypeOf(model); at; at = Object.getPrototypeOf(at)) classes.push(at.constructor.name);
  const own = field(model, "_model");
  const key = field(field(model, "_client"), "apiKey");
  const isResponses = "_buildResponsesCreateRequest" in model || classes.includes("OpenAIResponsesModel");
  return {
    api: isResponses ? "responses" : classes.includes("OpenAIChatCompletionsModel") ? "chat" : "other",
    name: given ?? (typeof own === "string" ? own : undefined),
    secrets: typeof key === "string" ? [key] : [],
  };
}

async function* streamOf(
  ask: (streaming: Streaming) => Promise<Conversed>,
  signal: AbortSignal | undefined,
): AsyncGenerator<StreamEvent, void> {
  const abandoned = new AbortController();
  let asked: Promise<Conversed> | undefined;
  const events = relay<StreamEvent, Conversed>((emit) => {
    const stream = new OneStream(emit);
    asked = ask({
      signal: signal ? AbortSignal.any([signal, abandoned.signal]) : abandoned.signal,
      onEvent(wire, readTool) {
        const event = originalOf(wire);
        if (event) stream.push(event, readTool);
      },
      onRound: (more) => stream.endRound(more),
    });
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
