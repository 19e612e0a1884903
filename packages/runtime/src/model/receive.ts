import { answerChunks, parseAnswerText, readAnswer } from "@runledger/formats";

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

/** By shape, because a `Response` may come from another fetch than this process's own. */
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
export async function eventsOf(sent: unknown, onDone: () => void): Promise<AsyncIterable<unknown> | undefined> {
  if (isAsyncIterable(sent)) return sent;
  if (!isResponse(sent) || !sent.ok || !sent.body || !sent.headers.get("content-type")?.includes("text/event-stream"))
    return undefined;
  const { createParser } = await import("eventsource-parser");
  const { body } = sent;
  return (async function* () {
    const decoder = new TextDecoder();
    const queue: string[] = [];
    const parser = createParser({ onEvent: ({ data }) => queue.push(data) });
    function* drain(): Generator<unknown, void> {
      for (const data of queue.splice(0)) {
        if (data.startsWith("[DONE]")) onDone();
        else if (data !== "") yield parseAnswerText(data);
      }
    }
    let unfinished = "";
    let edge = "";
    for await (const chunk of answerChunks(body)) {
      const text = decoder.decode(chunk, { stream: true });
      // Only the new text is searched, with the end of the old, or a long event would take quadratic time.
      const [, ...later] = (edge + text).split(/\n\r?\n/);
      unfinished = later.at(-1) ?? unfinished + text;
      edge = (later.at(-1) ?? edge + text).slice(-2);
      parser.feed(text);
      yield* drain();
    }
    // Gemini ends a stream that fails with bare JSON, which is no event to the parser.
    if (unfinished.startsWith("{")) yield parseAnswerText(unfinished);
  })();
}
