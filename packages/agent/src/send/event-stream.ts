import { answerChunks, ProviderError, parseAnswerText } from "@runledger/formats";
import { createParser } from "eventsource-parser";

/** The raw text that an event came in. `trailer` is the stream's raw text after its latest event, such as `[DONE]`. */
export interface Frame {
  text: string;
  stream: { trailer: string };
}

const frames = new WeakMap<object, Frame>();

export function frameOf(event: unknown): Frame | undefined {
  return frames.get(Object(event));
}

const BLANK_LINE = /\r\n\r\n|\n\r?\n|\r\r/g;

/** The stream's text, cut after each blank line. The last piece may lack one. */
async function* framesOf(body: AsyncIterable<Uint8Array>): AsyncGenerator<string, void> {
  const decoder = new TextDecoder();
  let [earlier, edge] = ["", ""];
  for await (const chunk of answerChunks(body)) {
    // Only the new text is searched, with the end of the old, or a long event would take quadratic time.
    const text = decoder.decode(chunk, { stream: true });
    let done = 0;
    for (const { index, 0: blank } of (edge + text).matchAll(BLANK_LINE)) {
      const end = index + blank.length - edge.length;
      yield earlier + text.slice(done, end);
      [earlier, done] = ["", end];
    }
    earlier += text.slice(done);
    edge = ((done > 0 ? "" : edge) + text.slice(Math.max(done, text.length - 3))).slice(-3);
  }
  if (earlier !== "") yield earlier;
}

/** Stands for the line that closes a Chat Completions stream, which is no event. */
export const DONE = Symbol("[DONE]");

/** Each server-sent event as it came, with its data. That of a comment is empty. */
export async function* serverSentFrames(
  body: AsyncIterable<Uint8Array>,
): AsyncGenerator<{ text: string; data: string | typeof DONE }, void> {
  let data = "";
  const parser = createParser({ onEvent: (event) => (data = event.data) });
  for await (const text of framesOf(body)) {
    // Gemini ends a stream that fails with bare JSON, which is no event to the parser.
    data = text.startsWith("{") ? text : "";
    // Some servers omit the blank line after their last event, so it is added. A line that was cut short gets none.
    parser.feed(text.endsWith("\n") || text.endsWith("[DONE]") ? `${text}\n\n` : text);
    yield { text, data: data.startsWith("[DONE]") ? DONE : data };
  }
}

/** The JSON of each server-sent event, or {@link DONE}. */
export async function* serverSentEvents(body: AsyncIterable<Uint8Array>): AsyncGenerator<unknown, void> {
  const stream = { trailer: "" };
  for await (const { text, data } of serverSentFrames(body)) {
    stream.trailer += text;
    if (data === DONE) yield DONE;
    else if (data !== "") {
      const event = parseAnswerText(data);
      frames.set(Object(event), { text: stream.trailer, stream });
      stream.trailer = "";
      yield event;
    }
  }
}

const reports = new WeakMap<object, unknown[]>();

/** For an error that a provider sent inside its stream: the events that the caller has not had yet, ending with that error. */
export function eventsBehind(error: unknown): unknown[] {
  return reports.get(Object(error)) ?? [];
}

/** Runs `push`, and notes the events behind a provider's error that it throws. */
export function noting<T>(unheard: () => unknown[], push: () => T): T {
  try {
    return push();
  } catch (error) {
    if (error instanceof ProviderError) reports.set(error, unheard());
    throw error;
  }
}
