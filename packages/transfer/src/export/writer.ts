import {
  type Blobs,
  compressJson,
  ERASED_BODY,
  encodeRecord,
  failpoint,
  type Position,
  prepareEvent,
} from "@runledger/events";
import { type EventLedger, type NewRecord, sealBatch } from "@runledger/ledger";
import type { Exported } from "@runledger/ledger/export";
import { IMPORT_ACTOR } from "@runledger/projections";
import { BATCH_BYTES, BATCH_EVENTS } from "../import/check.ts";
import { isLive, type PlannedRun } from "./plan.ts";

interface Batch {
  records: NewRecord[];
  blobs: Blobs;
  bytes: number;
}

/** Stores the events of an export in batches. */
export class RestoreWriter {
  events = 0;
  checkpoints = 0;
  readonly #ledger: EventLedger;
  /** What waits to be stored, by uid. A thread may interrupt a live session where that cannot be flushed. */
  readonly #batches = new Map<string, Batch>();
  #last: PlannedRun | undefined;

  constructor(ledger: EventLedger) {
    this.#ledger = ledger;
  }

  async add(run: PlannedRun, { raw, body, media, blobs }: Exported, inStep: boolean): Promise<void> {
    // A store must know a session before it takes a fork of it.
    if (this.#last && this.#last !== run && !isLive(this.#last)) await this.#flush(this.#last);
    this.#last = run;
    const batch = this.#batchOf(run);
    const record = encodeRecord(raw, body ? { salt: body.salt, compressed: compressJson(body.text) } : ERASED_BODY);
    batch.records.push({ ...record, key: raw.key, media });
    batch.bytes += record.bytes.length;
    for (const [digest, bytes] of blobs) {
      batch.blobs.set(digest, bytes);
      batch.bytes += bytes.length;
    }
    if (raw.type === "context.compacted") this.checkpoints++;
    if (raw.seq === run.to) return this.end(run);
    const isFull = batch.records.length >= BATCH_EVENTS || batch.bytes >= BATCH_BYTES;
    // Others can read a live session, so it is flushed only between batches, and never between a call and its result.
    if (isFull && ((raw.batchEnd === raw.seq && !inStep) || !isLive(run))) await this.#flush(run);
  }

  /** Stores a run's last events in one commit with the event that disowns its open calls, so no crash lets them run. */
  async end(run: PlannedRun): Promise<void> {
    if (run.disownAfter) this.#batchOf(run).records.push(...this.#mark(run.uid, run.disownAfter));
    await this.#flush(run);
  }

  #batchOf({ uid }: PlannedRun): Batch {
    const batch = this.#batches.get(uid) ?? { records: [], blobs: new Map(), bytes: 0 };
    this.#batches.set(uid, batch);
    return batch;
  }

  #mark(session: string, after: Position): NewRecord[] {
    const event = { type: "custom", actor: IMPORT_ACTOR, payload: { name: "runledger.imported" } };
    const drafts = [{ ...prepareEvent(event, "event"), imported: true as const }];
    return sealBatch({ session, time: this.#ledger.now(), drafts }, after);
  }

  async #flush({ uid, createdAt, parent }: PlannedRun): Promise<void> {
    const batch = this.#batches.get(uid);
    if (!batch) return;
    await this.#ledger.store.restore({ uid, createdAt, parent }, batch.records, batch.blobs);
    this.events += batch.records.length;
    this.#batches.delete(uid);
    failpoint("import.batch");
  }
}
