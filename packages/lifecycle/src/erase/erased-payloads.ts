import { addPendingOperation, type PendingErasure, pendingOperationsOf } from "@runledger/engine";
import { failpoint } from "@runledger/events";
import type { EventLedger, Place, SessionLog } from "@runledger/ledger";

/** A set of events, of any sessions. */
export class Places {
  /** Their seqs, by the uid of the session that recorded them. */
  readonly #seqs = new Map<string, Set<number>>();

  add([uid, seq]: Place): void {
    this.#seqs.set(uid, (this.#seqs.get(uid) ?? new Set()).add(seq));
  }

  has([uid, seq]: Place): boolean {
    return this.#seqs.get(uid)?.has(seq) === true;
  }

  all(): Place[] {
    return [...this.#seqs].flatMap(([uid, seqs]) => [...seqs].map((seq): Place => [uid, seq]));
  }

  /** Those that a session holds, in order. */
  heldBy(log: SessionLog): number[] {
    return log.segments
      .flatMap(({ uid, from, to }) => [...(this.#seqs.get(uid) ?? [])].filter((seq) => from <= seq && seq <= to))
      .sort((a, b) => a - b);
  }
}

/** The derived payloads that one erasure removes. Each is stored as pending before it goes, until an event records it. */
export class ErasedPayloads {
  readonly taken = new Places();
  readonly #events: EventLedger;
  readonly #id: string;
  readonly #erasure: PendingErasure;
  readonly #pendingOperations = new Set<string>();

  constructor(events: EventLedger, id: string, erasure: PendingErasure) {
    this.#events = events;
    this.#id = id;
    this.#erasure = erasure;
  }

  async take(log: SessionLog, seqs: readonly number[]): Promise<void> {
    const blanks = seqs.map((seq): Place => [log.ownerOf(seq), seq]);
    const note = { kind: "derived", of: this.#id, erasure: this.#erasure, blanks } as const;
    if (blanks.length > 0) await this.#blank(await addPendingOperation(this.#events.store, note), blanks);
    failpoint("erase.derived");
  }

  /** Takes over what an earlier try or another process has noted for this erasure. `false` if there was nothing. */
  async adopt(): Promise<boolean> {
    const known = this.#pendingOperations.size;
    for (const { id, note } of await pendingOperationsOf(this.#events.store))
      if (note.kind === "derived" && note.of === this.#id && !this.#pendingOperations.has(id))
        await this.#blank(id, note.blanks ?? []);
    return this.#pendingOperations.size > known;
  }

  /** Ends their pending operations. Call it once every session that holds one has recorded the erasure. */
  async end(): Promise<void> {
    for (const id of this.#pendingOperations) await this.#events.store.endPendingOperation(id);
  }

  async #blank(operation: string, places: readonly Place[]): Promise<void> {
    this.#pendingOperations.add(operation);
    for (const place of places) {
      await this.#events.blank(place);
      this.taken.add(place);
    }
  }
}
