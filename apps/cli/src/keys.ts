import { readFile } from "node:fs/promises";
import { UsageError } from "./errors.ts";

/** The bytes of the file that a flag names, if it was given. */
export async function readKeyFile(path: string | undefined): Promise<Uint8Array | undefined> {
  if (path === undefined) return undefined;
  return readFile(path).catch(({ code }: NodeJS.ErrnoException) => {
    // What was given may be the key itself, so it is not repeated.
    throw new UsageError(`The key file cannot be read (${code}). Give the path of a PEM file.`);
  });
}
