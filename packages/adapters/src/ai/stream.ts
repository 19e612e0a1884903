import { AiSdkJoiner } from "@runledger/formats";
import { withFields } from "../core/copy.ts";
import { field } from "../core/json.ts";
import { relay } from "../core/relay.ts";
import { watchingFetch } from "../core/watch.ts";
import { type Call, run, withCallMetadata } from "./call.ts";
import { recordedPart } from "./files.ts";
import type { CallOptions, Model, Streamed, StreamPart } from "./spec.ts";
import { NO_USAGE } from "./usage.ts";

/** Parts that hold no output. */
const PREAMBLE = new Set(["stream-start", "response-metadata", "raw", "ping"]);

/** Resolves with the first output, as one stream for all the rounds that a call takes. */
export async function stream(call: Call): Promise<Streamed> {
  const cancel = new AbortController();
  const { abortSignal: given } = call.params;
  const abortSignal = given ? AbortSignal.any([given, cancel.signal]) : cancel.signal;
  // Closing the connection after an answer must not look like a run that was cancelled.
  const connection = new AbortController();
  let upstream: Streamed | undefined;
  let reported: StreamPart | undefined;

  async function* ask(request: CallOptions): AsyncGenerator<StreamPart, void> {
    reported = undefined;
    upstream = await watching(call.model).doStream({
      ...request,
      abortSignal: AbortSignal.any([abortSignal, connection.signal]),
    });
    for await (const part of upstream.stream) {
      if (part.type === "error") reported = part;
      yield part;
    }
  }

  const parts = relay<StreamPart, void>(async (emit) => {
    const joiner = new AiSdkJoiner<StreamPart>(call.params.responseFormat?.type === "json");
    // The preamble waits for the first output. Until then, a failure rejects the call instead of breaking its stream.
    const waiting: StreamPart[] = [];
    let begun = false;
    const pass = (shown: StreamPart[]): void => {
      waiting.push(...shown);
      begun ||= shown.some(({ type }) => !PREAMBLE.has(type));
      if (begun) for (const part of waiting.splice(0)) emit(part);
    };
    try {
      const conversed = await run(
        { ...call, params: { ...call.params, abortSignal } },
        async (request) => ask(request),
        {
          onEvent(event, readTool): void {
            const part = event as StreamPart;
            // Nothing is sent for an answer that comes from the ledger.
            pass(joiner.push(upstream ? part : recordedPart(part, call.model), readTool));
          },
          onRound: (more) => pass(joiner.endRound(more)),
        },
      );
      // From 6.0.260 the SDK runs tools on `finish`, so that comes only once everything is recorded.
      if (joiner.finish?.type === "finish") pass([withCallMetadata(joiner.finish, conversed)]);
    } catch (error) {
      // An error that the provider put in its stream stays a part of it. Any other breaks the stream.
      if (!begun || !reported || abortSignal.aborted) throw error;
      emit(reported);
      emit({ type: "finish", finishReason: { unified: "error", raw: undefined }, usage: NO_USAGE });
    } finally {
      // The connection may have stayed open after the answer.
      connection.abort();
    }
  });

  const joined = await onceBegun(parts, cancel);
  return { ...upstream, stream: joined };
}

/** A copy of the model whose HTTP streams are watched. The SDK's providers keep their `fetch` in `config`. */
function watching(model: Model): Model {
  const config = field(model, "config");
  if (typeof config !== "object" || config === null || !("fetch" in config)) return model;
  return withFields(model, { config: withFields(config, { fetch: watchingFetch(field(config, "fetch")) }) });
}

/** Waits for the first part, so that a failure before it rejects the call. */
async function onceBegun(
  parts: AsyncIterator<StreamPart, void>,
  cancel: AbortController,
): Promise<ReadableStream<StreamPart>> {
  let first: IteratorResult<StreamPart, void> | undefined = await parts.next();
  return new ReadableStream<StreamPart>(
    {
      async pull(controller): Promise<void> {
        const next = first ?? (await parts.next());
        first = undefined;
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
      cancel: (reason) => cancel.abort(reason),
    },
    // An error discards a stream's queue, so queue nothing: the reader must get every part before the error.
    { highWaterMark: 0 },
  );
}
