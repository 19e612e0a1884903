// The input that a tool really gets, beside the arguments that the model wrote.
import { type CallPart, numbersIn, type Payload } from "@runledger/events";
import { inputFingerprint } from "@runledger/projections";
import { fallbackContent } from "./output.ts";

/** A call as a framework is about to run it. */
export interface GivenCall {
  name: string;
  input: unknown;
  /** The framework got the arguments with their exact digits, and may have kept them as text or in a bigint. */
  mayKeepDigits?: boolean;
  /** Receives a function that records the input again, for a framework that changes it after the call has started. */
  onStart?(amend: (input: unknown) => Promise<void>): void;
  /** Whether a reviewer has answered in the tool's place, after the call had started. */
  wasDeclined?(): boolean;
}

/** From here on JavaScript writes a number with an exponent. */
const EXPONENT_FROM = 1e21;
/** A double holds any number of this many significant digits. */
const SAFE_DIGITS = 15;
const QUOTED_DIGITS = 60;

export function inputText(input: unknown): string {
  return fallbackContent(input).text;
}

/** The tool's name and its input, each if it is not what the model wrote. */
export function changesTo(part: CallPart, given?: GivenCall): Pick<Payload<"tool.started">, "name" | "input"> {
  if (!given) return {};
  const input = given.input === undefined ? part.arguments : inputText(given.input);
  const isSame = input === part.arguments || inputFingerprint(input) === inputFingerprint(part.arguments.trim());
  return { ...(given.name !== part.name && { name: given.name }), ...(!isSame && { input }) };
}

/** Why a call must not run, if its tool would not get one of its numbers exactly. */
export function roundingIn(part: CallPart, given?: GivenCall): string | undefined {
  if (part.freeform) return undefined;
  for (const written of numbersIn(part.arguments)) {
    if (isExact(written) || (given?.mayKeepDigits && keepsDigits(given.input, written))) continue;
    const number = written.length > QUOTED_DIGITS ? `${written.slice(0, QUOTED_DIGITS)}…` : written;
    return `its arguments hold a number (${number}) that is too large or too precise to reach the tool exactly. Write it as a string, or with fewer digits if they do not matter.`;
  }
  return undefined;
}

function isExact(written: string): boolean {
  const value = Number(written);
  if (!Number.isFinite(value)) return false;
  const { digits, exponent } = decimalOf(written);
  const parsed = decimalOf(String(value));
  if (digits !== parsed.digits || (digits !== "" && exponent !== parsed.exponent)) return false;
  if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return true;
  // A client that parses the answer has rounded a long integer before the ledger sees it, and the result looks exact.
  return digits.length <= SAFE_DIGITS && (Math.abs(value) >= EXPONENT_FROM || /e/i.test(written));
}

/** A number's significant digits, and the power of ten of the first. */
function decimalOf(written: string): { digits: string; exponent: number } {
  const [mantissa = "", power = "0"] = written.replace(/^-/, "").split(/e/i);
  const [whole = "", fraction = ""] = mantissa.split(".");
  const all = whole + fraction;
  const first = all.search(/[1-9]/);
  let end = all.length;
  while (all[end - 1] === "0") end--;
  return { digits: first === -1 ? "" : all.slice(first, end), exponent: Number(power) + whole.length - first };
}

/** Whether an input holds these digits, and nowhere their rounded value. */
function keepsDigits(input: unknown, written: string): boolean {
  const text = inputText(input);
  if (typeof input === "string") return [...numbersIn(text)].includes(written) || text === written;
  return text.includes(`"${written}"`) && ![...numbersIn(text)].some((each) => Number(each) === Number(written));
}
