import { failpoint } from "@runledger/events";
import type { Place, SessionLog } from "@runledger/ledger";
import type { Engine } from "../engine.ts";
import { addChore, choresOf, type EraseNote } from "./chores.ts";

/** The derived payloads that one erasure takes. Each is noted before it goes, and stays noted until it is recorded. */
export class Blanks {
  readonly #engine: Engine;
  readonly #id: string;
  readonly #erasure: EraseNote;
  readonly #chores = new Set<string>();
  /** Their seqs, by the uid of the session that recorded them. */
  readonly #taken = new Map<string, Set<number>>();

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

  /** Those that a session holds, in order. */
  heldBy(log: SessionLog): number[] {
    return log.segments
      .flatMap(({ uid, from, to }) => [...(this.#taken.get(uid) ?? [])].filter((seq) => from <= seq && seq <= to))
      .sort((a, b) => a - b);
  }

  /** Ends their notes, once every session that holds one has recorded it. */
  async end(): Promise<void> {
    for (const id of this.#chores) await this.#engine.stores.ledger.endChore(id);
  }

  async #blank(chore: string, places: readonly Place[]): Promise<void> {
    this.#chores.add(chore);
    for (const [uid, seq] of places) {
      await this.#engine.events.blank([uid, seq]);
      this.#taken.set(uid, (this.#taken.get(uid) ?? new Set()).add(seq));
    }
  }
}
