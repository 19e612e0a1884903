import { failpoint } from "@runledger/events";
import type { Place, SessionLog } from "@runledger/ledger";
import type { Engine } from "../engine.ts";
import { addChore, choresOf, type EraseNote } from "./chores.ts";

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

/** The derived payloads that one erasure takes. Each is noted before it goes, and stays noted until it is recorded. */
export class Blanks {
  readonly taken = new Places();
  readonly #engine: Engine;
  readonly #id: string;
  readonly #erasure: EraseNote;
  readonly #chores = new Set<string>();

  constructor(engine: Engine, id: string, erasure: EraseNote) {
    this.#engine = engine;
    this.#id = id;
    this.#erasure = erasure;
  }

  async take(log: SessionLog, seqs: readonly number[]): Promise<void> {
    const blanks = seqs.map((seq): Place => [log.ownerOf(seq), seq]);
    const note = { kind: "derived", of: this.#id, erasure: this.#erasure, blanks } as const;
    if (blanks.length > 0) await this.#blank(await addChore(this.#engine.stores.ledger, note), blanks);
    failpoint("erase.derived");
  }

  /** Takes over what an earlier try or another process has noted for this erasure. `false` if there was nothing. */
  async adopt(): Promise<boolean> {
    const known = this.#chores.size;
    for (const { id, note } of await choresOf(this.#engine.stores.ledger))
      if (note.kind === "derived" && note.of === this.#id && !this.#chores.has(id))
        await this.#blank(id, note.blanks ?? []);
    return this.#chores.size > known;
  }

  /** Ends their notes, once every session that holds one has recorded it. */
  async end(): Promise<void> {
    for (const id of this.#chores) await this.#engine.stores.ledger.endChore(id);
  }

  async #blank(chore: string, places: readonly Place[]): Promise<void> {
    this.#chores.add(chore);
    for (const place of places) {
      await this.#engine.events.blank(place);
      this.taken.add(place);
    }
  }
}
