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
  const at = roundedIntegerAt(text);
  if (at === undefined) return value;
  throw new RunledgerError(
    "invalid_input",
    `The integer at character ${at + 1} of the body is past 2^53, and would be rounded. Send it as a string.`,
  );
}

/** Other languages write 64-bit ids as numbers. `text` is valid JSON. */
function roundedIntegerAt(text: string): number | undefined {
  if (!/[:,[]\s*-?\d{16}/.test(text)) return undefined;
  // V8 runs out of stack on a long match of `{15,}`.
  let inString = false;
  for (const { 0: token, index } of text.matchAll(/\\.|"|-?\d[\d.eE+-]{15}[\d.eE+-]*/g)) {
    if (token === '"') inString = !inString;
    else if (!inString && /^-?\d+$/.test(token) && String(Number(token)) !== token) return index;
  }
  return undefined;
}
