import { isJsonObject, RunledgerError } from "@runledger/events";
import { createReader, type Layout, recordsOf, type TranscriptText } from "./detect.ts";
import type { TranscriptEntry, TranscriptSummary } from "./entry.ts";
import type { Reader } from "./reader.ts";
import type { Lost, SourceRecord } from "./records.ts";
import { Transcript } from "./transcript.ts";

/** A record that cannot be read. `torn` is the last line of a log, whose writer may not have finished it. */
export interface Damage {
  line: number;
  problem: string;
  torn: boolean;
  lost?: Lost;
}

export interface TranscriptSink {
  entry(entry: TranscriptEntry): void | Promise<void>;
  /** The record is left out, unless this throws. */
  damage(damage: Damage): void;
}

/** Streams a transcript's entries to `sink`. The same text always gives the same entries. */
export async function readTranscript(
  text: TranscriptText,
  layout: Layout,
  sink: TranscriptSink,
): Promise<TranscriptSummary> {
  const transcript = new Transcript();
  const reader = createReader(layout, transcript);
  const report = (line: number, problem: string, torn = false, lost?: Lost): void => {
    sink.damage({ line, problem, torn, lost });
    if (lost !== "nothing") transcript.skip(torn ? "torn last line" : "damaged record");
  };
  // Whether an unreadable line is the last one shows only when another follows it, or none does.
  let unreadable: { line: number; damage: string; lost?: Lost } | undefined;
  for await (const record of recordsOf(text, layout.container)) {
    if (unreadable) report(unreadable.line, unreadable.damage, false, unreadable.lost);
    unreadable = record.damage === undefined || record.whole ? undefined : record;
    if (record.damage !== undefined && record.whole) report(record.line, record.damage, false, record.lost);
    if (record.damage !== undefined) continue;
    transcript.recordBytes = record.bytes;
    const problem = feed(reader, record);
    if (problem !== undefined) report(record.line, problem);
    for (const entry of transcript.take()) await sink.entry(entry);
  }
  if (unreadable) report(unreadable.line, unreadable.damage, layout.container !== "document", unreadable.lost);
  reader.end?.();
  const summary = transcript.end();
  for (const entry of transcript.take()) await sink.entry(entry);
  return summary;
}

/** Gives a record to its reader, and returns what is wrong with it. */
function feed(reader: Reader, { value = null, field, line, index }: SourceRecord): string | undefined {
  try {
    if (field !== undefined) reader.field?.(field, value);
    else if (isJsonObject(value)) reader.read(value, line, index);
    else return "a JSON object is required";
    return undefined;
  } catch (error) {
    return problemOf(error);
  }
}

/** What an error of parsing or validation says about a record. Any other error is thrown again. */
export function problemOf(error: unknown): string {
  if (error instanceof RangeError && /call stack/.test(error.message)) return "it is nested too deeply";
  if (!(error instanceof RunledgerError)) throw error;
  return error.message
    .replace(/^Invalid (input|event) at /, "")
    .replace(/\.( Nothing of the batch was stored\.)?$/, "");
}
