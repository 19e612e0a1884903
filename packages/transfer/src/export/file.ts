import { type ProofOptions, proofOptions, proverOf, type Report, unverifiedCheckpoint } from "@runledger/audit";
import { callback, checkOptions, flag, optionsSchema } from "@runledger/engine";
import { hasCode, RunledgerError } from "@runledger/events";
import { startOf } from "@runledger/formats";
import { ExportDamagedError, type ExportHead, linesOf } from "@runledger/ledger/export";
import type * as z from "zod";
import { openSource, type Source } from "../import/source.ts";
import { reportOn } from "./report.ts";
import { type ExportScan, type PartialScan, scan } from "./scan.ts";

const verifyExportOptions = optionsSchema({
  ...proofOptions.shape,
  /** Accept an export whose payloads are withheld. Without this, one fails. */
  redacted: flag,
  onProgress: callback(),
});

/** The options of `verifyExport`. */
export interface VerifyExportOptions extends ProofOptions, z.input<typeof verifyExportOptions> {
  onProgress?(doneBytes: number, totalBytes: number): void;
}

/** Whether the file starts as every line of an export does. One that has lost its first lines is still an export. */
export async function isExport(source: Source): Promise<boolean> {
  return /^\{\s*"runledger"\s*:\s*"/.test(await startOf(source.text()));
}

async function withExport<T>(
  input: string | AsyncIterable<Uint8Array>,
  work: (source: Source) => Promise<T>,
): Promise<T> {
  const source = await openSource(input);
  try {
    if (await isExport(source)) return await work(source);
    if (await source.isCut())
      throw new RunledgerError("export_damaged", `${source.label} is a damaged gzip file: it lacks its end.`);
    const problem = (await startOf(source.text())) ? "is not an export" : "is empty, so it is not an export";
    throw new RunledgerError("invalid_input", `${source.label} ${problem}. \`runledger export ID\` makes one.`);
  } finally {
    await source.close();
  }
}

/** Reports a failure to read the file, such as a cut gzip, as damage to the export. */
export function asDamage(error: unknown): unknown {
  return hasCode(error, "invalid_transcript") ? new RunledgerError("export_damaged", error.message) : error;
}

/** Checks an export, with no store. `source` is a path or a stream of bytes. A finding names the first bad event. */
export async function verifyExport(
  source: string | AsyncIterable<Uint8Array>,
  options: VerifyExportOptions = {},
): Promise<Report> {
  checkOptions("verifyExport", options, verifyExportOptions);
  // This refuses a bad key or head before a long read.
  proverOf(options);
  const partial: PartialScan = { unverified: [] };
  let found: ExportScan;
  try {
    found = await withExport(source, (opened) =>
      scan(opened, (done) => options.onProgress?.(done, opened.bytes), partial),
    );
  } catch (thrown) {
    const error = asDamage(thrown);
    if (!(error instanceof RunledgerError) || error.code === "invalid_input") throw error;
    const { seq, thread } = error instanceof ExportDamagedError ? error : { seq: undefined, thread: undefined };
    const { name: session = "", unverified } = partial;
    // An unverified checkpoint before the fault may be the first sign of a rewrite, so it is reported too.
    const earlier = unverified
      .filter((each) => each.thread !== thread || each.seq < (seq ?? Infinity))
      .map((each) => unverifiedCheckpoint(each.thread ?? session, each));
    return {
      ok: false,
      sessions: [],
      findings: [...earlier, { session: thread ?? session, seq, code: error.code, message: error.message }],
    };
  }
  return reportOn(found, options);
}

/** The last record of an export, or of a file that holds nothing else. The lines before it are not checked. */
export function readHead(path: string): Promise<ExportHead> {
  return withExport(path, async (source) => {
    let head: ExportHead | undefined;
    for await (const { record } of linesOf(source.chunks())) head = record?.runledger === "head" ? record : undefined;
    if (head) return head;
    throw new RunledgerError("export_damaged", `${source.label} does not end in a head record: it was cut or altered.`);
  });
}
