import {
  asBuffer,
  bodyOf,
  decodeRecord,
  decompress,
  LedgerDamagedError,
  mediaOf,
  quote,
  RunledgerError,
  type StoredRecord,
} from "@runledger/events";
import type { ReadEvent } from "../recent.ts";
import { ChainRules } from "../rules.ts";
import type { SessionLog } from "../session-log.ts";
import type { LedgerStore } from "../store.ts";
import { EXPORT_FORMAT, type ExportHead, lineOf, MEDIA_LINE_BYTES, type MediaRecord, type Opening } from "./records.ts";
import { type Pem, readKey, signHead } from "./signature.ts";
import { storedRecords } from "./stored.ts";

/** The options of `ledger.export`. */
export interface ExportOptions {
  /** An Ed25519 private key in PEM, to sign the head with. */
  sign?: Pem;
  /** Withhold every payload and all media. The chain can still be checked, but the file cannot be imported. */
  redacted?: boolean;
  onProgress?(seq: number, last: number): void;
}

const CHUNK_LENGTH = 32 * 1024;

/** A session as JSON Lines, up to its head at the start. It reads no faster than it is read. */
export async function* writeExport(
  store: LedgerStore,
  log: SessionLog,
  options: ExportOptions,
): AsyncGenerator<Uint8Array, void> {
  let chunk = "";
  for await (const record of recordsOf(store, log, options)) {
    chunk += `${lineOf(record)}\n`;
    if (chunk.length < CHUNK_LENGTH) continue;
    yield Buffer.from(chunk);
    chunk = "";
  }
  if (chunk) yield Buffer.from(chunk);
}

/** Everything is checked on its way out, so that a damaged session never gets a head record, let alone a signature. */
async function* recordsOf(store: LedgerStore, log: SessionLog, options: ExportOptions): AsyncGenerator<object, void> {
  const key = options.sign === undefined ? undefined : readKey(options.sign, "private");
  const redacted = options.redacted ? true : undefined;
  const { seq: last } = await log.head();
  const opening: Opening = { runledger: "export", format: EXPORT_FORMAT, session: log.uid, name: log.name, redacted };
  yield opening;
  const rules = new ChainRules(log.name);
  const written = new Set<string>();
  for await (const record of storedRecords(store, (seq) => log.ownerOf(seq), { from: 1, to: last })) {
    const raw = decodeRecord(record, log.ownerOf(record.seq), log.name);
    const event = rules.add(raw);
    for (const { digest } of event && !redacted ? mediaOf(event) : []) {
      if (!written.has(digest)) yield* mediaRecords(digest, asBuffer(await log.blob(digest, raw.seq)));
      written.add(digest);
    }
    yield eventRecord(raw, raw.erased || redacted ? undefined : record);
    options.onProgress?.(raw.seq, last);
  }
  await refuseGaps(log, rules, last);
  rules.finish(log.uid);
  const head: ExportHead = { ...opening, runledger: "head", ...rules.head };
  yield key ? signHead(head, key) : head;
}

function eventRecord(raw: ReadEvent, withBody: StoredRecord | undefined): object {
  const { payload: _, payloadBytes: __, seq, type, ...envelope } = raw;
  const body = withBody && bodyOf(withBody);
  const salt = body && asBuffer(body.salt).toString("hex");
  return { runledger: "event", seq, type, ...envelope, salt, payload: body && decompress(body.compressed).toString() };
}

function* mediaRecords(digest: string, bytes: Buffer): Generator<MediaRecord, void> {
  for (let at = 0; at === 0 || at < bytes.length; at += MEDIA_LINE_BYTES) {
    const end = at + MEDIA_LINE_BYTES;
    yield {
      runledger: "media",
      digest,
      more: end < bytes.length || undefined,
      data: bytes.toString("base64", at, end),
    };
  }
}

/** The log's own read tells damage from a deletion, or from an erasure that is recorded after `last`. */
async function refuseGaps(log: SessionLog, rules: ChainRules, last: number): Promise<void> {
  const next = rules.head.seq + 1;
  if (next <= last) {
    await log.event(next);
    throw new LedgerDamagedError(log.name, next, "it is missing");
  }
  const [blank] = rules.unexplained;
  if (blank === undefined) return;
  await log.event(blank);
  const problem = `Event ${blank} of session ${quote(log.name)} was being erased during the export`;
  throw new RunledgerError("conflict", `${problem}, so the output is incomplete. Export it again.`);
}
