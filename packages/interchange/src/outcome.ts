import { constants } from "node:buffer";
import { overLimit, quote, RunledgerError } from "@runledger/events";
import type { Masking } from "./masking.ts";

/** What every export to another tool's format takes. */
export interface InterchangeOptions {
  /** With `false`, keys and passwords are left as they were recorded. */
  mask?: boolean;
}

/** A session in another tool's format, and how that differs from what was recorded. */
export interface Interchange {
  /** The JSON text. Numbers in a call's arguments keep their digits, which `JSON.parse` may round. */
  json: string;
  /** How many different secrets were masked. */
  masked: number;
  /** Their kinds, such as `github`. */
  maskedKinds: string[];
  /** How much was left out, by kind, such as `erased message`. What was rewound or excluded is not counted. */
  omitted: Record<string, number>;
}

/** Counts what an export leaves out. */
export class Omissions {
  readonly counts: Record<string, number> = {};

  add(kind: string, count = 1): void {
    if (count > 0) this.counts[kind] = (this.counts[kind] ?? 0) + count;
  }
}

export function outcomeOf(id: string, write: () => string, masking: Masking, omissions: Omissions): Interchange {
  try {
    return { json: write(), masked: masking.count, maskedKinds: masking.kinds, omitted: omissions.counts };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw overLimit(`Session ${quote(id)} as one JSON text`, constants.MAX_STRING_LENGTH, "characters");
  }
}

export function nothingToExport(id: string, advice = ""): RunledgerError {
  return new RunledgerError("invalid_input", `Session ${quote(id)} has no messages to export.${advice}`);
}
