import { relay } from "../core/relay.ts";
import { type Call, run } from "./call.ts";
import { unfinishedStep } from "./resume.ts";
import type { CallOptions, Streamed, StreamPart } from "./spec.ts";
import { addUsage, NO_USAGE } from "./usage.ts";

const PREAMBLE = new Set(["stream-start", "response-metadata", "raw", "ping"]);

/** Joins the streams of a call's rounds into one, without the calls of Read. */
class Joiner {
  /** Whether the caller has had any part. Until then a failure is the call's, not the stream's. */
  begun = false;
  readonly #emit: (part: StreamPart) => void;
  readonly #hidden = new Set<string>();
  readonly #waiting: StreamPart[] = [];
  #started = false;
  #finish: Extract<StreamPart, { type: "finish" }> | undefined;

  constructor(emit: (part: StreamPart) => void) {
    this.#emit = emit;
  }

  push(part: StreamPart, readTool: string | undefined): void {
    if (part.type === "finish") {
      this.#finish = { ...part, usage: addUsage(this.#finish?.usage, part.usage) };
      this.#hidden.clear();
    } else if (this.#shows(part, readTool)) this.#pass(part);
  }

  /** From 6.0.260 the SDK runs tools on `finish`, so it comes once all is recorded and Read has been answered. */
  end(): void {
    if (this.#finish) this.#pass(this.#finish);
  }

  #shows(part: StreamPart, readTool: string | undefined): boolean {
    switch (part.type) {
      case "stream-start": {
        const isFirst = !this.#started;
        this.#started = true;
        return isFirst;
      }
      case "tool-input-start":
        if (part.toolName === readTool) this.#hidden.add(part.id);
        return part.toolName !== readTool;
      case "tool-input-delta":
      case "tool-input-end":
        return !this.#hidden.has(part.id);
      case "tool-call":
        return part.toolName !== readTool;
      default:
        return true;
    }
  }

  #pass(part: StreamPart): void {
    this.#waiting.push(part);
    this.begun ||= !PREAMBLE.has(part.type);
    if (this.begun) for (const each of this.#waiting.splice(0)) this.#emit(each);
  }
}

/** Resolves with the first output, as one stream for all the rounds that a call takes. */
export async function stream(call: Call): Promise<Streamed> {
  const cancel = new AbortController();
  const { abortSignal: given } = call.params;
  const abortSignal = given ? AbortSignal.any([given, cancel.signal]) : cancel.signal;
  let upstream: Streamed | undefined;
  let reported: StreamPart | undefined;

  async function* ask(request: CallOptions): AsyncGenerator<StreamPart, void> {
    reported = undefined;
    upstream = await call.model.doStream(request);
    for await (const part of upstream.stream) {
      if (part.type === "error") reported = part;
      yield part;
    }
  }

  const parts = relay<StreamPart, void>(async (emit) => {
    const joiner = new Joiner(emit);
    const resumed = await unfinishedStep(call);
    if (resumed) {
      const { content, warnings, ...ending } = resumed;
      emit({ type: "stream-start", warnings });
      for (const part of content) emit(part);
      return emit({ type: "finish", ...ending });
    }
    try {
      await run(
        { ...call, params: { ...call.params, abortSignal } },
        async (request) => ask(request),
        (part, readTool) => joiner.push(part as StreamPart, readTool),
      );
      joiner.end();
    } catch (error) {
      // An error that the provider put in its stream stays a part of it. Any other breaks the stream.
      if (!joiner.begun || !reported || abortSignal.aborted) throw error;
      emit(reported);
      emit({ type: "finish", finishReason: { unified: "error", raw: undefined }, usage: NO_USAGE });
    }
  });

  const joined = await onceBegun(parts, cancel);
  return { ...upstream, stream: joined };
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
    // An error empties the queue, so nothing waits in it.
    { highWaterMark: 0 },
  );
}
