import { NotATranscriptError } from "@runledger/formats";
import { type CheckedExport, checkExport } from "../export/check.ts";
import { isExport } from "../export/file.ts";
import { asTranscript, type CheckedTranscript, type CheckOptions, checkInput } from "./check.ts";

export type Checked = CheckedTranscript | CheckedExport;

/** Reads a whole transcript or export, whichever the content shows it to be. It needs no store. */
export function checkImport(input: string | AsyncIterable<Uint8Array>, given: CheckOptions = {}): Promise<Checked> {
  return checkInput<Checked>(input, given, async (source, options) => {
    if (!(await isExport(source))) return asTranscript(source, options);
    if (options.from === undefined) return checkExport(source, options);
    throw new NotATranscriptError(`${source.label} is an export, not a transcript in the format ${options.from}.`);
  });
}
