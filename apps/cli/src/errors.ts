import type { ErrorCode } from "@runledger/runtime";
import { CommanderError } from "commander";
import { warn } from "./output.ts";

/** Bad usage that the parser cannot see. Unlike a RunledgerError, it can be raised without loading the library. */
export class UsageError extends Error {
  readonly code = "invalid_input";
}

const BAD_INPUT: readonly ErrorCode[] = [
  "invalid_input",
  "invalid_event",
  "invalid_ref",
  "invalid_transcript",
  "limit_exceeded",
  "call_not_open",
  "ref_not_found",
  "session_exists",
  "session_not_found",
  "store_not_found",
];

/** Prints a failure, and sets the exit status. Of several, a failed check or operation outranks bad input. */
export function fail({ code, message }: { code: ErrorCode; message: string }): void {
  warn(`error: ${message} [${code}]`);
  if (process.exitCode !== 1) process.exitCode = BAD_INPUT.includes(code) ? 2 : 1;
}

/** Deals with what a command threw. */
export async function failWith(error: unknown): Promise<void> {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else if (error instanceof UsageError || error instanceof (await import("@runledger/events")).RunledgerError)
    fail(error);
  // Anything else is a defect, and its stack is what a report of it needs.
  else throw error;
}
