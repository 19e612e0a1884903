import {
  encodeRecord,
  FORMAT_VERSION,
  type Header,
  newId,
  nextTurn,
  type Position,
  type PreparedEvent,
  shouldYield,
  versionOf,
} from "@runledger/events";
import type { NewRecord } from "./store.ts";

/** An event on its way into the ledger. It has an `id` already when a later event of its batch names it. */
export type Draft = PreparedEvent & Partial<Pick<Header, "id" | "imported" | "sourceTime">>;

/** Where an event was stored. */
export interface Receipt extends Position {
  id: string;
}

export interface Batch {
  session: string;
  time: number;
  key?: string;
  drafts: readonly Draft[];
}

export type SealedRecord = NewRecord & Receipt & { header: Header };

/** A batch of more events than this is worked through in slices, so that other sessions go on meanwhile. */
export const LARGE_BATCH = 128;

/** Chains a batch onto `head`. */
export function sealBatch(batch: Batch, head: Position): SealedRecord[] {
  return [...sealEach(batch, head)];
}

export async function sealYielding(batch: Batch, head: Position): Promise<SealedRecord[]> {
  const records: SealedRecord[] = [];
  for (const record of sealEach(batch, head)) {
    records.push(record);
    if (shouldYield()) await nextTurn();
  }
  return records;
}

function* sealEach(batch: Batch, head: Position): Generator<SealedRecord, void> {
  const batchEnd = head.seq + batch.drafts.length;
  let previous = head;
  for (const [index, draft] of batch.drafts.entries()) {
    const id = draft.id ?? newId(batch.time);
    const header: Header = {
      format: FORMAT_VERSION,
      id,
      session: batch.session,
      seq: previous.seq + 1,
      type: draft.type,
      version: versionOf(draft.type),
      time: batch.time,
      actor: draft.actor,
      causedBy: draft.causedBy,
      key: index === 0 ? batch.key : undefined,
      imported: draft.imported,
      sourceTime: draft.sourceTime,
      batchEnd,
      prev: previous.hash,
      digest: draft.digest,
      structure: draft.structure,
    };
    const record = encodeRecord(header, draft);
    previous = record;
    const { seq, type, hash, bytes } = record;
    yield { seq, type, hash, bytes, key: header.key, media: [...draft.blobs.keys()], id, header };
  }
}
