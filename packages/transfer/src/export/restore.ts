import { addPendingOperation, pendingOperationsOf } from "@runledger/engine";
import {
  type Blobs,
  compressJson,
  ERASED_BODY,
  encodeRecord,
  failpoint,
  type Position,
  prepareEvent,
  quote,
  RunledgerError,
} from "@runledger/events";
import { type NewRecord, sealBatch } from "@runledger/ledger";
import { type Exported, ExportReader } from "@runledger/ledger/export";
import { awaitDeletions, type EraseServices, finishImport } from "@runledger/lifecycle";
import { IMPORT_ACTOR } from "@runledger/projections";
import { BATCH_BYTES, BATCH_EVENTS, CHECK_SHARE, type ImportOptions } from "../import/check.ts";
import type { ImportResult } from "../import/result.ts";
import type { CheckedExport } from "./check.ts";
import { asDamage } from "./file.ts";
import { isLive, nameTaken, type Plan, type PlannedRun, planRestore } from "./plan.ts";
import { OpenCalls } from "./scan.ts";
import { SharedMedia } from "./shared-media.ts";

/** How often an import starts again because a deletion took events that it had found in the store. */
const ATTEMPTS = 3;

/** Adds to a store what it lacks of an export, with the same uids, ids and hashes. A new session is named last. */
export async function restore(engine: EraseServices, checked: CheckedExport): Promise<ImportResult> {
  const { options } = checked;
  const { ledger } = engine.stores;
  const { head, toolCalls, toolResults } = checked.scan;
  const writer = new RestoreWriter(engine);
  let plan: Plan | undefined;
  for (let attempt = 0; !plan && attempt < ATTEMPTS; attempt++) plan = await storeAndName(engine, checked, writer);
  if (!plan)
    throw new RunledgerError("conflict", "Deletions keep removing events that this export needs. Import it again.");
  failpoint("import.named");
  for (const { id, note } of await pendingOperationsOf(ledger))
    if (note.kind === "import" && note.uid === head.session) await finishImport(engine, id, note);
  for (const message of warningsOf(plan)) options.onWarning?.(message);
  options.onProgress?.(checked.source.bytes, checked.source.bytes);
  const { events, checkpoints } = writer;
  const session = plan.name;
  return { session, format: "export", events, toolCalls, toolResults, checkpoints, skipped: {}, children: [] };
}

/**
 * Gives `undefined` if a deletion freed some of the events meanwhile. Only a named session protects what it inherits,
 * so the deletions that began before it had its name are waited for.
 */
async function storeAndName(
  engine: EraseServices,
  checked: CheckedExport,
  writer: RestoreWriter,
): Promise<Plan | undefined> {
  const { ledger } = engine.stores;
  const { head } = checked.scan;
  const uids = checked.scan.runs.map(({ uid }) => uid);
  const isWhole = async (): Promise<boolean> => {
    await awaitDeletions(engine, uids);
    for (const { uid, to } of checked.scan.runs) if ((await ledger.extent(uid)) < to) return false;
    return true;
  };
  await awaitDeletions(engine, uids);
  const plan = await planRestore(engine.events, checked, checked.options.session);
  const { name, runs, erasures, blanks } = plan;
  if (erasures.length + blanks.length > 0)
    await addPendingOperation(ledger, { kind: "import", uid: head.session, throughSeq: head.seq, erasures, blanks });
  if (runs.some(({ extent, to }) => extent < to)) await copy(checked, plan, writer, checked.options);
  const own = runs.at(-1);
  if (own && !isLive(own)) {
    if (own.extent >= own.to) await writer.end(own);
    failpoint("import.stored");
    if (!(await isWhole())) return undefined;
    if (!(await ledger.setName(own.uid, name))) throw nameTaken(name);
    engine.events.forget(own.uid);
    if (!(await isWhole())) return undefined;
  }
  return plan;
}

function warningsOf({ name, runs, erasures }: Plan): string[] {
  const seqs = erasures.map(({ seq }) => seq).join(", ");
  const marked = runs.filter(({ disownAfter }) => disownAfter).map((run) => (isLive(run) && run.known?.name) || name);
  return [
    ...marked.map((each) => `Session ${quote(each)} has open calls. An added event says that they never run here.`),
    ...(seqs ? [`Only the export or only this store had erased seq ${seqs}. It is now erased in this store.`] : []),
  ];
}

/** Copies the export's events. The file is verified again and compared with the first pass, in case it changed. */
async function copy(
  { source, scan }: CheckedExport,
  { runs }: Plan,
  writer: RestoreWriter,
  options: ImportOptions,
): Promise<void> {
  const onRead = (done: number): void =>
    options.onProgress?.(Math.floor(source.bytes * CHECK_SHARE + done * (1 - CHECK_SHARE)), source.bytes);
  const runOf = new Map(runs.map((run) => [run.uid, run]));
  const reader = new ExportReader(source.label);
  const shared = new SharedMedia();
  const calls = new OpenCalls();
  const each = async (exported: Exported): Promise<void> => {
    const { raw, body, media, blobs } = exported;
    const run = runOf.get(raw.session);
    if (!run || raw.hash !== scan.hashes.at(raw.seq) || !body !== scan.erased.has(raw.seq))
      throw reader.damaged("the file changed while it was imported", raw.seq);
    for (const [digest, bytes] of blobs) if (scan.sharedMedia.has(digest)) await shared.keep(digest, bytes);
    calls.add(exported.event);
    if (raw.seq <= run.extent) return;
    for (const digest of media) if (!blobs.has(digest)) blobs.set(digest, await shared.get(digest));
    await writer.add(run, exported, calls.inStep);
  };
  const head = await reader
    .read(source.chunks(onRead), each)
    .catch((error: unknown) => Promise.reject(asDamage(error)))
    .finally(() => shared.close());
  if (head.hash !== scan.head.hash)
    throw new RunledgerError("export_damaged", `${source.label} changed while it was imported.`);
}

class RestoreWriter {
  events = 0;
  checkpoints = 0;
  readonly #engine: EraseServices;
  #records: NewRecord[] = [];
  #blobs: Blobs = new Map();
  #bytes = 0;

  constructor(engine: EraseServices) {
    this.#engine = engine;
  }

  async add(run: PlannedRun, { raw, body, media, blobs }: Exported, inStep: boolean): Promise<void> {
    const record = encodeRecord(raw, body ? { salt: body.salt, compressed: compressJson(body.text) } : ERASED_BODY);
    this.#records.push({ ...record, key: raw.key, media });
    this.#bytes += record.bytes.length;
    for (const [digest, bytes] of blobs) {
      this.#blobs.set(digest, bytes);
      this.#bytes += bytes.length;
    }
    if (raw.type === "context.compacted") this.checkpoints++;
    if (raw.seq === run.to) return this.end(run);
    const isFull = this.#records.length >= BATCH_EVENTS || this.#bytes >= BATCH_BYTES;
    // Others can read a live session, so it is flushed only between batches, and never between a call and its result.
    if (isFull && ((raw.batchEnd === raw.seq && !inStep) || !isLive(run))) await this.#flush(run);
  }

  /** Stores a run's last events in one commit with the event that disowns its open calls, so no crash lets them run. */
  async end(run: PlannedRun): Promise<void> {
    if (run.disownAfter) this.#records.push(...this.#mark(run.uid, run.disownAfter));
    await this.#flush(run);
  }

  #mark(session: string, after: Position): NewRecord[] {
    const event = { type: "custom", actor: IMPORT_ACTOR, payload: { name: "runledger.imported" } };
    const drafts = [{ ...prepareEvent(event, "event"), imported: true as const }];
    return sealBatch({ session, time: this.#engine.events.now(), drafts }, after);
  }

  async #flush({ uid, createdAt, parent }: PlannedRun): Promise<void> {
    if (this.#records.length === 0) return;
    await this.#engine.stores.ledger.restore({ uid, createdAt, parent }, this.#records, this.#blobs);
    this.events += this.#records.length;
    this.#records = [];
    this.#blobs = new Map();
    this.#bytes = 0;
    failpoint("import.batch");
  }
}
