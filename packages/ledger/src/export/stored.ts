import { nextTurn, type StoredRecord, shouldYield } from "@runledger/events";
import type { LedgerStore, RecordRange } from "../store.ts";

/** The stored records of a range, unchecked, each from the session that `ownerOf` names. It ends at a gap. */
export async function* storedRecords(
  store: LedgerStore,
  ownerOf: (seq: number) => string,
  range: RecordRange,
): AsyncGenerator<StoredRecord, void> {
  for (let next = range.from; next <= range.to; ) {
    const uid = ownerOf(next);
    const records = await store.read(uid, { ...range, from: next });
    if (records[0]?.seq !== next) return;
    for (const record of records) {
      // A parent goes on past the point where it was forked.
      if (record.seq !== next || ownerOf(next) !== uid) break;
      if (shouldYield()) await nextTurn();
      yield record;
      next++;
    }
  }
}
