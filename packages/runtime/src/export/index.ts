import type { Report } from "../audit/audit.ts";
import type { VerifyExportOptions } from "./file.ts";

/** Checks an export, with no store. `source` is a path or a stream of bytes. A finding names the first bad event. */
export async function verifyExport(
  source: string | AsyncIterable<Uint8Array>,
  options: VerifyExportOptions = {},
): Promise<Report> {
  return (await import("./file.ts")).verifyFile(source, options);
}
