import { proverOf, unverifiedCheckpoint } from "@runledger/audit";
import { RunledgerError } from "@runledger/events";
import { CHECK_SHARE, type ImportOptions } from "../import/check.ts";
import type { Source } from "../import/source.ts";
import { asDamage } from "./file.ts";
import { chainOf } from "./report.ts";
import { type ExportScan, scan } from "./scan.ts";

/** An export that is known to be sound. It holds its file open until it is imported or closed. */
export interface CheckedExport {
  format: "export";
  session: string;
  scan: ExportScan;
  source: Source;
  /** The options that it was checked with. */
  options: ImportOptions;
  close(): Promise<void>;
}

export async function checkExport(source: Source, options: ImportOptions): Promise<CheckedExport> {
  const prove = proverOf({ key: options.key });
  const onRead = (done: number): void => options.onProgress?.(Math.floor(done * CHECK_SHARE), source.bytes);
  const found = await scan(source, onRead).catch((error: unknown) => Promise.reject(asDamage(error)));
  if (found.head.redacted)
    throw new RunledgerError("invalid_input", `${source.label} is redacted: it holds no payloads to import.`);
  const proof = await prove(chainOf(found));
  if (proof && "code" in proof) throw new RunledgerError("proof_failed", `${proof.message} Nothing was imported.`);
  const session = options.session ?? found.head.name;
  // An unverified checkpoint only warns: the original store holds it too, and neither store applies it.
  for (const checkpoint of found.unverified)
    options.onWarning?.(unverifiedCheckpoint(checkpoint.thread ?? session, checkpoint).message);
  return { format: "export", session, scan: found, source, options, close: () => source.close() };
}
