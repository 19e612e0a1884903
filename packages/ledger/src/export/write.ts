import {
  asBuffer,
  bodyOf,
  decodeRecord,
  decompress,
  LedgerDamagedError,
  mediaOf,
  type Position,
  quote,
  RunledgerError,
  START,
  type StoredRecord,
} from "@runledger/events";
import type { ReadEvent } from "../recent.ts";
import { ChainRules } from "../rules.ts";
import type { SessionLog } from "../session-log.ts";
import type { LedgerStore } from "../store.ts";
import { type Branch, branchesOf, branchPoint } from "./branches.ts";
import {
  EXPORT_FORMAT,
  type ExportHead,
  lineOf,
  MEDIA_LINE_BYTES,
  type MediaRecord,
  type Opening,
  type ThreadHead,
} from "./records.ts";
import { type Pem, readKey, signHead } from "./signature.ts";
import { storedRecords } from "./stored.ts";

/** The options of `ledger.export`. */
export interface ExportOptions {
  /** An Ed25519 private key in PEM, to sign the head with. */
  sign?: Pem;
  /** Withhold every payload and all media. The chain can still be checked, but the file cannot be imported. */
  redacted?: boolean;
  /** With `false`, leave out the session's threads. */
  threads?: boolean;
  /** Counts the events of the session and its threads. */
  onProgress?(done: number, total: number): void;
}

const CHUNK_LENGTH = 32 * 1024;

/** A session or a thread that is being written. */
interface Section {
  log: SessionLog;
  last: number;
  rules: ChainRules;
  records: AsyncGenerator<StoredRecord, void>;
  /** The threads that come before its next event, last first. */
  due: Branch[];
}

/** A session and its threads as JSON Lines, up to their heads at the start. It reads no faster than it is read. */
export async function* writeExport(
  store: LedgerStore,
  log: SessionLog,
  threads: readonly SessionLog[],
  options: ExportOptions,
): AsyncGenerator<Uint8Array, void> {
  let chunk = "";
  for await (const record of recordsOf(store, log, threads, options)) {
    chunk += `${lineOf(record)}\n`;
    if (chunk.length < CHUNK_LENGTH) continue;
    yield Buffer.from(chunk);
    chunk = "";
  }
  if (chunk) yield Buffer.from(chunk);
}

/** Everything is checked on its way out, so that a damaged session never gets a head record, let alone a signature. */
async function* recordsOf(
  store: LedgerStore,
  log: SessionLog,
  threads: readonly SessionLog[],
  options: ExportOptions,
): AsyncGenerator<object, void> {
  const key = options.sign === undefined ? undefined : readKey(options.sign, "private");
  const redacted = options.redacted ? true : undefined;
  const ends = new Map<SessionLog, Position>();
  for (const each of [log, ...threads]) ends.set(each, await each.head());
  const format = threads.length > 0 ? EXPORT_FORMAT : 1;
  const opening: Opening = { runledger: "export", format, session: log.uid, name: log.name, redacted };
  yield opening;
  const rules = new ChainRules(log.name);
  const heads = yield* sectionRecords(store, { log, rules, ends, branches: branchesOf(log, threads) }, options);
  const written = new Set(heads.map(({ session }) => session));
  const lost = threads.find(({ uid }) => !written.has(uid));
  if (lost)
    throw new LedgerDamagedError(lost.name, lost.info.parent?.seq ?? 1, "the event that it was forked at is missing");
  const head: ExportHead = {
    ...opening,
    runledger: "head",
    ...rules.head,
    ...(heads.length > 0 && { threads: heads }),
  };
  yield key ? signHead(head, key) : head;
}

interface Layout {
  log: SessionLog;
  rules: ChainRules;
  ends: ReadonlyMap<SessionLog, Position>;
  branches: ReadonlyMap<string, Branch[]>;
}

/** All between the opening and the head. Returns the threads that it wrote. */
async function* sectionRecords(
  store: LedgerStore,
  { ends, branches, ...session }: Layout,
  { redacted, onProgress }: ExportOptions,
): AsyncGenerator<object, ThreadHead[]> {
  const endOf = (log: SessionLog): Position => ends.get(log) ?? START;
  const dueAt = (point: string): Branch[] => branches.get(point)?.toReversed() ?? [];
  const sectionOf = (log: SessionLog, rules: ChainRules, due: Branch[] = []): Section => {
    const last = endOf(log).seq;
    const records = storedRecords(store, (seq) => log.ownerOf(seq), { from: rules.head.seq + 1, to: last });
    return { log, last, rules, records, due };
  };
  const total = [...branches.values()]
    .flat()
    .reduce((sum, { log, inherited }) => sum + endOf(log).seq - inherited, endOf(session.log).seq);
  let done = 0;
  const heads: ThreadHead[] = [];
  const written = new Set<string>();
  const open = [sectionOf(session.log, session.rules, dueAt(branchPoint(undefined, 0)))];
  for (let section = open.at(-1); section; section = open.at(-1)) {
    const { log, rules } = section;
    const thread = section.due.pop()?.log;
    if (thread) {
      const { seq, hash } = endOf(thread);
      const head = { session: thread.uid, name: thread.name, seq, hash };
      heads.push(head);
      yield { runledger: "thread", ...head };
      open.push(sectionOf(thread, rules.fork(thread.name)));
      continue;
    }
    const { value: record } = await section.records.next();
    if (record) {
      yield* recordsOfEvent(section, record, redacted ? undefined : written);
      section.due = dueAt(branchPoint(log.ownerOf(record.seq), record.seq));
      onProgress?.(++done, total);
      continue;
    }
    await refuseGaps(log, rules, section.last);
    rules.finish(log.uid);
    open.pop();
    if (open.length > 0) yield { runledger: "end", session: log.uid };
  }
  return heads;
}

/** An event, after those of its media that are not `written` yet. Without that set, its payload is withheld. */
async function* recordsOfEvent(
  { log, rules }: Section,
  record: StoredRecord,
  written: Set<string> | undefined,
): AsyncGenerator<object, void> {
  const raw = decodeRecord(record, log.ownerOf(record.seq), log.name);
  const event = rules.add(raw);
  for (const { digest } of event && written ? mediaOf(event) : []) {
    if (!written?.has(digest)) yield* mediaRecords(digest, asBuffer(await log.blob(digest, raw.seq)));
    written?.add(digest);
  }
  yield eventRecord(raw, raw.erased || !written ? undefined : record);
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
