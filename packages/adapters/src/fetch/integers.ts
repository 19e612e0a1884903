import { isJsonObject, type JsonObject, parseJsonText, RunledgerError } from "@runledger/events";
import { createParser } from "eventsource-parser";

// Other languages write 64-bit ids as numbers, which JSON.parse rounds. A tool that is given one acts on another thing.

/** Where JSON text has integers that would not be written back as they came. */
export function* roundedIntegers(text: string): Generator<{ start: number; end: number }, void> {
  if (!/[:,[]\s*-?\d{16}/.test(text)) return;
  // V8 runs out of stack on a long match of `{15,}`, and in a large process of `+` too.
  let inString = false;
  for (const { 0: token, index } of text.matchAll(/\\.|"|-?\d[\d.eE+-]{15}[\d.eE+-]*/g)) {
    if (token === '"') inString = !inString;
    else if (!inString && /^-?\d*$/.test(token) && String(Number(token)) !== token)
      yield { start: index, end: index + token.length };
  }
}

/** Whether one of them is in what `partOf` gives of any object. Elsewhere, as in a `seed`, it does no harm. */
function roundsIn(text: string, partOf: (object: JsonObject) => unknown): boolean {
  let [marked, from] = ["", 0];
  for (const { start, end } of roundedIntegers(text)) {
    // This parses as Infinity, which tells it from a number that is large but exact.
    marked += `${text.slice(from, start)}1e999`;
    from = end;
  }
  if (from === 0) return false;
  const pending: [value: unknown, inPart: boolean][] = [[parseJsonText(marked + text.slice(from), "The body"), false]];
  for (const [value, inPart] of pending) {
    if (inPart && value === Infinity) return true;
    if (typeof value !== "object" || value === null) continue;
    const part = isJsonObject(value) ? partOf(value) : undefined;
    for (const each of Object.values(value)) pending.push([each, inPart || each === part]);
  }
  return false;
}

/** Arguments that come as text, as OpenAI's and Anthropic's streamed ones do, keep their digits. */
function argumentsOf({ type, name, input, functionCall, arguments: given }: JsonObject): unknown {
  if (typeof type === "string" && type.endsWith("tool_use")) return input;
  return functionCall ?? (typeof name === "string" ? given : undefined);
}

/** Fails an answer, or an event of one, that would reach the client with a call's argument rounded. */
export function refuseRoundedCall(text: string): void {
  if (!roundsIn(text, argumentsOf)) return;
  throw new RunledgerError(
    "invalid_response",
    "The model called a tool with an integer past 2^53, which would be rounded. Declare that parameter as a string.",
  );
}

/** The same stream, which fails before the end of such an event. */
export async function* refusingRoundedCalls(body: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array, void> {
  const decoder = new TextDecoder();
  const parser = createParser({ onEvent: ({ data }) => refuseRoundedCall(data) });
  for await (const chunk of body) {
    parser.feed(decoder.decode(chunk, { stream: true }));
    yield chunk;
  }
}

/** Gemini takes a tool's result as JSON, and the model would use a rounded id from it in its next call. */
export function refuseRoundedResult(text: string): void {
  if (!roundsIn(text, (part) => part.functionResponse ?? part.function_response)) return;
  throw new RunledgerError(
    "invalid_input",
    "A `functionResponse` holds an integer past 2^53, which would be rounded. Send it as a string.",
  );
}
