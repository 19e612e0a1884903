import { LIMITS, overLimit, parseExact } from "@runledger/events";

const ANSWER = "The provider's answer";

/** Refuses an answer, whole or streamed, that has grown to this size. */
export function checkAnswerSize(bytes: number): void {
  if (bytes > LIMITS.textBytes) throw overLimit(ANSWER, LIMITS.textBytes, "bytes");
}

/** An empty body is `null`, as the official clients give a 204. */
export function parseAnswerText(text: string): unknown {
  return text.trim() === "" ? null : parseExact(text, ANSWER);
}

/** The chunks of an answer, until it is too large. That ends the loop, which closes the connection. */
export async function* answerChunks(body: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array, void> {
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    checkAnswerSize(bytes);
    yield chunk;
  }
}

/** `response.text()`, within the limit. */
export async function readAnswer(response: Response): Promise<string> {
  if (!response.body?.[Symbol.asyncIterator]) return response.text();
  const chunks: Uint8Array[] = [];
  for await (const chunk of answerChunks(response.body)) chunks.push(chunk);
  return new TextDecoder().decode(Buffer.concat(chunks));
}
