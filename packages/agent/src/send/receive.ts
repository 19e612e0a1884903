import { parseAnswerText, readAnswer } from "@runledger/formats";
import { serverSentEvents } from "./event-stream.ts";
import { readAhead } from "./stream-end.ts";

/** A provider's refusal that came as an HTTP response. It has the fields of the official clients' errors. */
export class HttpError extends Error {
  override name = "HttpError";
  readonly status: number;
  readonly headers: Headers;
  /** The body, parsed if it is JSON. */
  readonly error: unknown;
  readonly text: string;

  constructor({ status, headers }: Response, text: string) {
    super(`${status} ${text.slice(0, 2000) || "(no body)"}`);
    this.status = status;
    this.headers = headers;
    this.text = text;
    try {
      this.error = parseAnswerText(text);
    } catch {
      this.error = text;
    }
  }
}

/** Checked by shape, because `instanceof` fails for a `Response` from another fetch library. */
function isResponse(value: unknown): value is Response {
  return (
    typeof value === "object" && value !== null && "ok" in value && "text" in value && typeof value.text === "function"
  );
}

function isAsyncIterable(value: unknown): value is AsyncIterable<unknown> {
  return typeof value === "object" && value !== null && Symbol.asyncIterator in value;
}

/** The JSON of a whole response that `send` returned. */
export async function receive(sent: unknown): Promise<unknown> {
  if (!isResponse(sent)) return sent;
  const text = await readAnswer(sent);
  if (!sent.ok) throw new HttpError(sent, text);
  return parseAnswerText(text);
}

/** The events of what `send` returned, if it is a stream: a client's iterable, or a response of server-sent events. */
export function eventsOf(sent: unknown): { events: AsyncIterable<unknown>; close(): void } | undefined {
  if (isAsyncIterable(sent)) {
    // OpenAI's and Anthropic's streams have this. Leaving their loop does nothing while a read is waiting.
    const { controller } = sent as { controller?: unknown };
    return { events: sent, close: () => (controller instanceof AbortController ? controller.abort() : undefined) };
  }
  if (!isResponse(sent) || !sent.ok || !sent.body || !sent.headers.get("content-type")?.includes("text/event-stream"))
    return undefined;
  const { chunks, close } = readAhead(sent.body);
  return { events: serverSentEvents(chunks), close };
}
