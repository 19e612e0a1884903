import { fileURLToPath } from "node:url";
import { type Engine, Redactor } from "@runledger/engine";
import { RunledgerError } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import type { Ledger } from "@runledger/runtime";
import { type Helpers, openScratch } from "@runledger/runtime/in-memory";
import { checkImport } from "@runledger/transfer";
import type { ReplayOptions, ReplaySource } from "./options.ts";

/** A session in its store. */
export interface Located {
  engine: Engine;
  log: SessionLog;
}

/** What a replay reads, and where the run's own events go until it is live. */
export interface Source extends Located {
  scratch: Ledger;
  helpers: Helpers;
  /** The export that it came from, if any. */
  path?: string;
  close(): Promise<void>;
}

export function isFile(source: unknown): source is string | URL {
  return typeof source === "string" || source instanceof URL;
}

export function checkSource(call: string, source: unknown): void {
  if (isFile(source) || "parts" in Object(source)) return;
  throw new RunledgerError(
    "invalid_input",
    `${call} needs a session, from \`await ledger.session(id)\`, or the path of its export.`,
  );
}

/** Adds an export to a ledger, unless it is there already. */
export async function importExport(ledger: Ledger, path: string): Promise<Located> {
  const checked = await checkImport(path);
  if (checked.format !== "export") {
    await checked.close();
    throw new RunledgerError(
      "invalid_input",
      `${path} is a transcript, which has no requests to replay. Give a file that \`runledger export\` wrote.`,
    );
  }
  const { session } = await ledger.importChecked(checked);
  const { engine, writer } = (await ledger.session(session, { create: false })).parts;
  return { engine, log: writer.log };
}

export async function openSource(source: ReplaySource, { redact }: ReplayOptions): Promise<Source> {
  if (!isFile(source)) {
    const { engine, writer, helpers } = source.parts;
    const redactor = redact ? new Redactor(redact) : engine.redactor;
    const scratch = await openScratch(redactor.isActive ? (text, { type }) => redactor.text(type, text) : undefined);
    return { engine, log: writer.log, scratch, helpers, close: () => scratch.close() };
  }
  const path = source instanceof URL ? fileURLToPath(source) : source;
  const [copy, scratch] = [await openScratch(), await openScratch(redact)];
  const close = async (): Promise<void> => void (await Promise.all([copy.close(), scratch.close()]));
  try {
    return { ...(await importExport(copy, path)), scratch, helpers: {}, path, close };
  } catch (error) {
    await close();
    throw error;
  }
}
