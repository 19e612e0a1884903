import { isUtf8 } from "node:buffer";
import { checkOptions } from "@runledger/engine";
import { quote, RunledgerError } from "@runledger/events";
import { callNames } from "@runledger/requests";
import type { CallNames } from "@runledger/runtime";

const HEADERS = new Map<string, keyof CallNames>([
  ["runledger-session", "session"],
  ["runledger-thread", "thread"],
  ["runledger-request-id", "requestId"],
  ["runledger-expected-seq", "expectedSeq"],
]);

/** Refuses a misspelt or mistyped name, which must not pass for none. */
export function checkNames(names: unknown): asserts names is CallNames {
  checkOptions("runledger", names, callNames);
}

/** Whether a header speaks to us, and so is not forwarded. */
export function isOwnHeader(name: string): boolean {
  return HEADERS.has(name.toLowerCase());
}

/** A header holds bytes, each read as a character, which is right only for a client that sent Latin-1. */
export function headerText(value: string): string {
  const bytes = Buffer.from(value, "latin1");
  return bytes.toString("latin1") === value && isUtf8(bytes) ? bytes.toString() : value;
}

/** What a caller says in its `runledger-` headers. */
export function namesInHeaders(headers: Iterable<readonly [name: string, value: string | undefined]>): CallNames {
  const names: CallNames = {};
  for (const [header, value] of headers) {
    const name = HEADERS.get(header.toLowerCase());
    if (name === undefined || value === undefined) continue;
    if (name !== "expectedSeq") names[name] = headerText(value);
    else if (/^\d{1,15}$/.test(value)) names[name] = Number(value);
    else throw new RunledgerError("invalid_input", `The ${header} header takes a whole number, not ${quote(value)}.`);
  }
  return names;
}
