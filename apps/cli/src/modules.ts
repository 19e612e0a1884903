import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { UsageError } from "./errors.ts";

/** The default export of an operator's own file. `openLedger` checks that it is `what` it should be. */
export async function defaultExport<T>(path: string, what: string): Promise<T> {
  const { messageOf, quote } = await import("@runledger/events");
  const module: { default?: T } = await import(pathToFileURL(resolve(path)).href).catch((error: unknown) => {
    throw new UsageError(`Cannot load ${quote(path)}: ${messageOf(error)}`);
  });
  if (module.default) return module.default;
  throw new UsageError(`${quote(path)} needs a default export: ${what}.`);
}
