import { checkName } from "@runledger/events";
import { checkFormat, NotATranscriptError } from "@runledger/formats";
import { type CheckedExport, checkExport } from "../export/check.ts";
import { isExport } from "../export/file.ts";
import { asTranscript, type CheckedTranscript, type CheckOptions } from "./check.ts";
import { fileNameOf } from "./names.ts";
import { Neighbours } from "./neighbours.ts";
import { openSource } from "./source.ts";

export type Checked = CheckedTranscript | CheckedExport;

/** Checks a whole transcript or export, told apart by content. It needs no store, and leaves a valid file open. */
export async function checkImport(
  input: string | AsyncIterable<Uint8Array>,
  given: CheckOptions = {},
): Promise<Checked> {
  if (given.session !== undefined) checkName("session id", given.session);
  checkFormat(given.from);
  const fileName = fileNameOf(input);
  const neighbours = typeof input === "string" && fileName !== undefined ? new Neighbours(input) : undefined;
  const options = { fileName, neighbours, ...given };
  const source = await openSource(input);
  try {
    if (!(await isExport(source))) return await asTranscript(source, options);
    if (options.from === undefined) return await checkExport(source, options);
    throw new NotATranscriptError(`${source.label} is an export, not a transcript in the format ${options.from}.`);
  } catch (error) {
    await source.close();
    throw error;
  }
}
