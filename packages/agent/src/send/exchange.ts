import { untilAborted } from "@runledger/engine";
import { type Dialect, hasCode, RunledgerError, type Usage } from "@runledger/events";
import {
  assembleStream,
  EmptyResponseError,
  type ParsedResponse,
  parseResponse,
  throwIfUnanswered,
} from "@runledger/formats";
import { DONE, noting } from "./event-stream.ts";
import { eventsOf, receive } from "./receive.ts";
import { untilWhole } from "./stream-end.ts";

/** Hears a stream's events as they come. The stream waits for it. */
export type OnEvent = (event: unknown) => void | Promise<void>;

export interface Answered {
  response: unknown;
  parsed: ParsedResponse;
  /** Whether any output has reached the caller. */
  delivered: boolean;
  /** The events that close the stream. They are the caller's cue to run tools, so they wait until the answer is durable. */
  held: unknown[];
}

export interface Failed {
  error: unknown;
  /** What the caller has been shown already. If there is any, the request must not be repeated. */
  partial?: ParsedResponse;
  /** What a stream had reported before it broke, if the caller was shown none of it. */
  usage?: Usage;
}

/** What the provider has reported, whether or not its answer was of use. */
export function usageOf(outcome: Answered | Failed): Usage | undefined {
  return "error" in outcome ? (outcome.partial ?? outcome).usage : outcome.parsed.usage;
}

/** Sends one request, streaming or not. It does not throw. With `takesBlank`, a blank answer is no failure. */
export async function exchange(
  dialect: Dialect,
  send: () => unknown,
  signal?: AbortSignal,
  onEvent?: OnEvent,
  takesBlank = false,
): Promise<Answered | Failed> {
  let received: (() => ParsedResponse) | undefined;
  let delivered = false;
  let source: ReturnType<typeof eventsOf>;
  try {
    signal?.throwIfAborted();
    const sent = await untilAborted(send(), signal);
    const stream = assembleStream(dialect);
    source = eventsOf(sent);
    if (!source) return answered(dialect, await untilAborted(receive(sent), signal), false, [], takesBlank);

    received = () => parseResponse(dialect, stream.response());
    let held: unknown[] = [];
    let closing = false;
    for await (const event of untilWhole(source.events, stream.progress, signal)) {
      if (event === DONE) {
        stream.done();
        continue;
      }
      const role = noting(
        () => (closing ? [event] : [...held, event]),
        () => stream.push(event),
      );
      closing ||= role === "end";
      held.push(event);
      // Until there is output, the request can still be repeated without the caller knowing.
      if (!onEvent || closing || (role === "preamble" && !delivered)) continue;
      delivered = true;
      for (const each of held) await untilAborted(onEvent(each), signal);
      held = [];
    }
    // The official clients end a stream quietly when it is aborted.
    signal?.throwIfAborted();
    stream.finish();
    return answered(dialect, stream.response(), delivered, held, takesBlank);
  } catch (error) {
    const partial = received && salvage(received);
    return { error: signal?.aborted ? signal.reason : error, ...(delivered ? { partial } : { usage: partial?.usage }) };
  } finally {
    source?.close();
  }
}

function answered(
  dialect: Dialect,
  response: unknown,
  delivered: boolean,
  held: unknown[],
  takesBlank: boolean,
): Answered {
  throwIfUnanswered(dialect, response);
  const parsed = parseAnswer(dialect, response);
  const blank = parsed.content.every((part) => part.type === "text" && part.text === "");
  // The AI SDK finishes an empty stream itself, with no usage and no reason. Its Google provider skips an error event.
  const { usage, stopReason } = parsed;
  const unread = usage ? usage.inputTokens <= 1 && stopReason === "end" : stopReason === "other";
  // A response that is made in the background is empty until its caller fetches it.
  if (blank && !takesBlank && unread && parsed.native?.fields.status !== "queued") throw new EmptyResponseError();
  return { response, parsed, delivered, held };
}

function parseAnswer(dialect: Dialect, response: unknown): ParsedResponse {
  try {
    return parseResponse(dialect, response);
  } catch (error) {
    if (!hasCode(error, "invalid_input")) throw error;
    throw new RunledgerError("invalid_response", `What \`send\` returned is no ${dialect} response. ${error.message}`, {
      cause: error,
    });
  }
}

function salvage(parse: () => ParsedResponse): ParsedResponse {
  try {
    return parse();
  } catch {
    // The error that broke the stream is the one to report.
    return { content: [], stopReason: "error" };
  }
}
