import { RunledgerError } from "@runledger/events";
import type { Lost } from "./records.ts";

/** A record that cannot be read. `torn` is the last line of a log, whose writer may not have finished it. */
export interface Damage {
  line: number;
  problem: string;
  torn: boolean;
  lost?: Lost;
}

/** What an error of parsing or validation says about a record. Any other error is thrown again. */
export function problemOf(error: unknown): string {
  if (error instanceof RangeError && /call stack/.test(error.message)) return "it is nested too deeply";
  if (!(error instanceof RunledgerError)) throw error;
  return error.message
    .replace(/^Invalid (input|event) at /, "")
    .replace(/\.( Nothing of the batch was stored\.)?$/, "");
}
