import { newId, type StoredRecord, sha256 } from "@runledger/events";
import type { LedgerStore } from "@runledger/ledger";
import { expect } from "vitest";

export const record = (seq, type = "custom", bytes = Buffer.of(0, 255, seq % 256)): StoredRecord => ({
  seq,
  type,
  hash: sha256(`${seq}`),
  bytes,
});
export const batch = (count, extra = {}) => ({
  blobs: new Map(),
  seal: (head) =>
    Array.from({ length: count }, (_, at) => ({ ...record(head.seq + 1 + at), key: at ? undefined : extra.key })),
  ...extra,
});
export const refusal = new Error("refused");
export const refuse = () => {
  throw refusal;
};

export async function start(store: LedgerStore, name = "s") {
  const info = { uid: newId(Date.now()), name, createdAt: 1_700_000_000_000 };
  expect(await store.createSession(info, record(1))).toBe(true);
  return info;
}

export async function readAll(store: LedgerStore, uid, range = {}) {
  const found: StoredRecord[] = [];
  for (;;) {
    const from = found.length > 0 ? found[found.length - 1].seq + 1 : (range.from ?? 1);
    const page = await store.read(uid, { to: Number.MAX_SAFE_INTEGER, ...range, from });
    if (page.length === 0) return found;
    found.push(...page.map((each) => ({ ...each, bytes: Buffer.from(each.bytes) })));
  }
}
export const seqs = (records) => records.map(({ seq }) => seq);

/** A batch of one record that names these media. */
export const withMedia = (...media) => ({
  blobs: new Map(media.map((bytes) => [sha256(bytes), bytes])),
  seal: (head) => [{ ...record(head.seq + 1), media: media.map((bytes) => sha256(bytes)) }],
});
