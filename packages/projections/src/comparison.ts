import { hasCode, quote, type RuntimeEvent } from "@runledger/events";
import type { ReadEvent, SessionLog } from "@runledger/ledger";
import { holds } from "./archive/objects.ts";
import { decodeValue, isSound, SNAPSHOT_KEY, type Snapshot } from "./checked.ts";
import type { ProjectionStores } from "./projection.ts";
import { type Fold, type Projector, Shedder } from "./projector.ts";
import { sameJson } from "./same-json.ts";
import type { Cursor, Owner } from "./store.ts";

/** Where a stored projection is not what a replay gives. */
export interface Fault {
  projector: string;
  /** A read notices what is `damaged`, and replays it. It would believe a `mismatch`. */
  kind: "damaged" | "mismatch";
  problem: string;
  seq?: number;
}

type Problem = Omit<Fault, "projector">;

const CONCURRENT_READS = 8;
/** Keys are ASCII. */
const ALL_ROWS = { after: "", before: "\u007f" };

/** One stored projection, and a replay that is held against it event by event. */
export class Comparison {
  readonly #projector: Projector<unknown>;
  readonly #log: SessionLog;
  readonly #stores: ProjectionStores;
  readonly #owner: Owner;
  readonly #shedder: Shedder<unknown>;
  #cursor: Cursor | undefined;
  #snapshot: Snapshot<unknown> | undefined;
  #since = 0;
  #state: unknown;
  #seq = 0;
  #checks: (() => Promise<Problem | undefined>)[] = [];
  /** Short hashes of the replay's keys, which take little room and are enough to name a row that is not among them. */
  readonly #keys: number[] = [];
  #problem: Problem | undefined;
  #dropped = false;

  private constructor(projector: Projector<unknown>, log: SessionLog, stores: ProjectionStores) {
    this.#projector = projector;
    this.#log = log;
    this.#stores = stores;
    this.#owner = { projector: projector.name, version: projector.version, session: log.uid };
    this.#shedder = new Shedder(projector);
    this.#state = projector.initial();
  }

  /** `undefined` if nothing is stored. */
  static async open(
    projector: Projector<unknown>,
    log: SessionLog,
    stores: ProjectionStores,
  ): Promise<Comparison | undefined> {
    const comparison = new Comparison(projector, log, stores);
    if (!(await comparison.#storedCursor())) return undefined;
    await comparison.#load();
    return comparison.#cursor && comparison;
  }

  get cursorSeq(): number {
    return this.#cursor?.seq ?? 0;
  }

  /** The last event that it still needs. */
  get throughSeq(): number {
    return this.#problem ? 0 : this.cursorSeq;
  }

  /** Of the erasures that are recorded up to this seq, the stored projection has met only the stand-ins. */
  get knowsErasuresTo(): number {
    return Math.max(this.cursorSeq, this.#since);
  }

  async take(raw: ReadEvent, event: RuntimeEvent | undefined): Promise<void> {
    if (raw.seq > this.throughSeq) return;
    this.#seq = raw.seq;
    if (event) await this.#projector.apply(this.#state, event, this.#fold(raw.seq));
    this.#state = this.#shedder.after(this.#state, raw.payloadBytes);
    if (raw.seq === this.#snapshot?.seq) await this.#note(await this.#checkSnapshot(this.#snapshot, raw.hash));
  }

  /** Looks up the rows and chunks that the replay has made since the last call. */
  async checkWritten(): Promise<void> {
    const checks = this.#checks;
    this.#checks = [];
    for (let at = 0; at < checks.length && !this.#problem; at += CONCURRENT_READS) {
      const problems = await Promise.all(checks.slice(at, at + CONCURRENT_READS).map((check) => check()));
      await this.#note(problems.find((problem) => problem));
    }
  }

  async finish(): Promise<Fault | undefined> {
    await this.checkWritten();
    if (!this.#problem && this.#seq === this.cursorSeq) await this.#note(await this.#checkCount());
    return this.#problem && !this.#dropped ? { projector: this.#projector.name, ...this.#problem } : undefined;
  }

  async #storedCursor(): Promise<Cursor | undefined> {
    const { projector, version, session } = this.#owner;
    const cursors = await this.#stores.projections.cursors(session);
    return cursors.find((each) => each.projector === projector && each.version === version);
  }

  async #load(): Promise<void> {
    // A cursor only moves forward, so one that is read after the snapshot is never behind it.
    const bytes = await this.#stores.projections.snapshot(this.#owner);
    this.#cursor = await this.#storedCursor();
    if (!this.#cursor) return;
    if (!isSound(this.#cursor)) return this.#note({ kind: "damaged", problem: "its cursor fails its checksum" });
    if (!bytes) return;
    const snapshot = this.#decode<Snapshot<unknown> | null>(SNAPSHOT_KEY, bytes);
    if (snapshot === undefined) return this.#note({ kind: "damaged", problem: "its snapshot fails its checksum" });
    const isUpTo = (seq: unknown, last: number): boolean => Number.isInteger(seq) && Number(seq) <= last;
    const { seq: head } = await this.#log.head();
    if (!snapshot || !isUpTo(snapshot.seq, this.cursorSeq) || snapshot.seq < 1 || !isUpTo(snapshot.since, head))
      return this.#note({ kind: "mismatch", problem: "its snapshot is of a position that it has not reached" });
    this.#snapshot = snapshot;
    this.#since = snapshot.since;
  }

  /** Keeps the first problem. What is missing because the projection has been dropped meanwhile is no fault. */
  async #note(problem: Problem | undefined): Promise<void> {
    if (!problem || this.#problem) return;
    this.#problem = problem;
    this.#dropped = ((await this.#storedCursor())?.seq ?? -Infinity) < this.cursorSeq;
  }

  #decode<T>(key: string, bytes: Uint8Array): T | undefined {
    try {
      return decodeValue<T>(this.#owner, key, bytes);
    } catch (error) {
      if (hasCode(error, "projection_damaged")) return undefined;
      throw error;
    }
  }

  #fold(seq: number): Fold {
    return {
      source: this.#log,
      put: (key, value) => {
        this.#keys.push(shortHash(key));
        this.#checks.push(() => this.#checkRow(key, value, seq));
      },
      putChunk: (digest, bytes) => {
        this.#checks.push(() => this.#checkChunk(digest, bytes, seq));
      },
    };
  }

  async #checkRow(key: string, value: unknown, seq: number): Promise<Problem | undefined> {
    const bytes = await this.#stores.projections.row(this.#owner, key);
    const stored = bytes && this.#decode(key, bytes);
    if (sameJson(stored, value)) return undefined;
    const row = `its row for seq ${seq}`;
    if (!bytes) return { kind: await this.#kindOfMiscount(), problem: `${row} is missing`, seq };
    if (stored === undefined) return { kind: "damaged", problem: `${row} fails its checksum`, seq };
    return { kind: "mismatch", problem: `${row} is not what a replay gives`, seq };
  }

  async #checkChunk(digest: string, bytes: Uint8Array, seq: number): Promise<Problem | undefined> {
    const data = await this.#stores.archive.get(digest);
    if (data && holds(data, bytes)) return undefined;
    return { kind: "damaged", problem: `a chunk of seq ${seq} ${data ? "was altered" : "is missing"}`, seq };
  }

  async #checkSnapshot({ seq, hash, state }: Snapshot<unknown>, chainHash: string): Promise<Problem | undefined> {
    this.#snapshot = undefined;
    const same = (await this.#projector.agrees?.(state, this.#state, seq, this.#log)) ?? sameJson(state, this.#state);
    if (same && hash === chainHash) return undefined;
    return { kind: "mismatch", problem: `its snapshot at seq ${seq} is not what a replay gives`, seq };
  }

  /** Every row of the replay is there, so a count that is off means one too many. */
  async #checkCount(): Promise<Problem | undefined> {
    const kind = await this.#kindOfMiscount();
    if (kind === "mismatch" && this.#cursor?.rows === this.#keys.length) return undefined;
    const key = await this.#strayKey();
    // The rows of later events are strays too, if the cursor has moved on.
    const named = key !== undefined && (await this.#storedCursor())?.seq === this.cursorSeq;
    return { kind, problem: named ? `no event gives its row ${quote(key)}` : "it has the wrong number of rows" };
  }

  /** Reads count the rows against the cursor, so they notice one more or less unless that was changed too. */
  async #kindOfMiscount(): Promise<Fault["kind"]> {
    return (await this.#stores.projections.isWhole(this.#owner)) ? "mismatch" : "damaged";
  }

  async #strayKey(): Promise<string | undefined> {
    const expected = new Set(this.#keys);
    for (let after: string | undefined = ALL_ROWS.after; after !== undefined; ) {
      const page = await this.#stores.projections.rows(this.#owner, { ...ALL_ROWS, after });
      const stray = page.find(({ key }) => !expected.has(shortHash(key)));
      if (stray) return stray.key;
      after = page.at(-1)?.key;
    }
    return undefined;
  }
}

/** FNV-1a, cut to a small integer. */
function shortHash(key: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < key.length; at++) hash = Math.imul(hash ^ key.charCodeAt(at), 0x01000193);
  return hash >> 1;
}
