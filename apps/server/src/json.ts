import { parseJsonText } from "@runledger/events";
import { RunledgerError } from "@runledger/runtime";

/** A request's JSON. Whatever would be stored as something other than what was sent is refused. */
export function parseExactly(bytes: Uint8Array): unknown {
  let text: string;
  let value: unknown;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    value = parseJsonText(text, "The request's body");
  } catch (error) {
    if (error instanceof RunledgerError) throw error;
    throw new RunledgerError("invalid_input", "The body is not JSON in UTF-8.");
  }
  const [rounded] = roundedIntegers(text);
  if (!rounded) return value;
  throw new RunledgerError(
    "invalid_input",
    `The integer at character ${rounded.start + 1} of the body is past 2^53, and would be rounded. Send it as a string.`,
  );
}

/** Where JSON text has integers that would not be written back as they came. */
function* roundedIntegers(text: string): Generator<{ start: number; end: number }, void> {
  if (!/[:,[]\s*-?\d{16}/.test(text)) return;
  // V8 runs out of stack on a long match of `{15,}`, and in a large process of `+` too.
  let inString = false;
  for (const { 0: token, index } of text.matchAll(/\\.|"|-?\d[\d.eE+-]{15}[\d.eE+-]*/g)) {
    if (token === '"') inString = !inString;
    else if (!inString && /^-?\d*$/.test(token) && String(Number(token)) !== token)
      yield { start: index, end: index + token.length };
  }
}
