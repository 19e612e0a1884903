import { crc32 } from "node:zlib";
import { hasCode, nextTurn, quote, type RuntimeEvent, shouldYield } from "@runledger/events";
import type { ReadEvent, SessionLog } from "@runledger/ledger";
import { holds } from "./archive/objects.ts";
import { decodeValue, isSound, SNAPSHOT_KEY, type Snapshot } from "./checked.ts";
import { cursorOf } from "./cursors.ts";
import { entriesProblem, headProblem } from "./index-comparison.ts";
import type { IndexEntry } from "./index-store.ts";
import { ownerOf } from "./loaded.ts";
import type { ProjectionStores } from "./projection.ts";
import { type Fold, type Projector, Shedder } from "./projector.ts";
import { sameJson } from "./same-json.ts";
import type { Cursor, Owner } from "./store.ts";

/** Where a stored projection is not what a replay gives. */
export interface Fault {
  projector: string;
  /** A read detects a `damaged` projection and replays it. It would not notice a `mismatch`. */
  kind: "damaged" | "mismatch";
  problem: string;
  seq?: number;
}

type Problem = Omit<Fault, "projector">;

/** What the replay wrote at `seq`: a row's key and value, or a chunk's digest and bytes. */
interface Written<T> {
  key: string;
  value: T;
  seq: number;
}

const LOOKUP_KEYS = 128;
/** Keys are ASCII. */
const ALL_ROWS = { after: "", before: "\u007f" };

/** Compares one stored projection with a replay, event by event. */
export class Comparison {
  readonly #projector: Projector<unknown>;
  readonly #log: SessionLog;
  readonly #stores: ProjectionStores;
  readonly #owner: Owner;
  readonly #shedder: Shedder<unknown>;
  readonly #fold: Fold;
  #cursor: Cursor | undefined;
  #snapshot: Snapshot<unknown> | undefined;
  #since = 0;
  #state: unknown;
  #seq = 0;
  readonly #rows: Written<unknown>[] = [];
  readonly #chunks: Written<Uint8Array>[] = [];
  readonly #entries: IndexEntry[] = [];
  #requests = 0;
  /** Checksums of the replay's keys, which take little room and are enough to name a row that is not among them. */
  readonly #keys: number[] = [];
  #problem: Problem | undefined;
  #dropped = false;

  private constructor(projector: Projector<unknown>, log: SessionLog, stores: ProjectionStores) {
    this.#projector = projector;
    this.#log = log;
    this.#stores = stores;
    this.#owner = ownerOf(projector, log);
    this.#shedder = new Shedder(projector);
    this.#state = projector.initial();
    this.#fold = {
      source: log,
      put: (key, value) => {
        this.#keys.push(crc32(key));
        this.#rows.push({ key, value, seq: this.#seq });
      },
      putChunk: (key, value) => void this.#chunks.push({ key, value, seq: this.#seq }),
      putEntry: (make) => {
        const entry = make();
        if (entry) this.#entries.push(entry);
        if (entry && "request" in entry) this.#requests++;
      },
    };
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

  /** Payloads that were erased by an event up to this seq never entered the stored projection. */
  get knowsErasuresTo(): number {
    return Math.max(this.cursorSeq, this.#since);
  }

  /** Replays one event, and checks the stored snapshot once the replay has reached it. */
  async take({ seq, hash, payloadBytes }: ReadEvent, event: RuntimeEvent | undefined): Promise<void> {
    if (this.#problem || seq > this.cursorSeq) return;
    this.#seq = seq;
    if (event) await this.#projector.apply(this.#state, event, this.#fold);
    this.#state = this.#shedder.after(this.#state, payloadBytes);
    if (seq === this.#snapshot?.seq) await this.#note(await this.#checkSnapshot(this.#snapshot, hash));
  }

  /** Looks up the rows and chunks that the replay has made since the last call. */
  async checkWritten(): Promise<void> {
    const { projections, archive, index } = this.#stores;
    if (this.#entries.length > 0) await this.#note(await entriesProblem(index, this.#log.uid, this.#entries.splice(0)));
    while (this.#chunks.length > 0) {
      if (shouldYield()) await nextTurn();
      const chunks = this.#chunks.splice(0, LOOKUP_KEYS);
      const stored = await archive.get(chunks.map(({ key }) => key));
      await this.#note(chunks.map((chunk, at) => chunkProblem(chunk, stored[at])).find((problem) => problem));
    }
    while (this.#rows.length > 0) {
      const rows = this.#rows.splice(0, LOOKUP_KEYS);
      const stored = await projections.values(
        this.#owner,
        rows.map(({ key }) => key),
      );
      for (const [at, row] of rows.entries()) {
        if (shouldYield()) await nextTurn();
        const bytes = stored[at];
        const value = bytes && this.#decode(row.key, bytes);
        if (!this.#problem && !sameJson(value, row.value))
          await this.#note(await this.#rowProblem(row.seq, bytes, value));
      }
    }
  }

  async finish(): Promise<Fault | undefined> {
    await this.checkWritten();
    if (!this.#problem && this.#seq === this.cursorSeq) await this.#note(await this.#checkCount());
    if (!this.#problem && this.#seq === this.cursorSeq) await this.#note(await this.#checkIndexHead());
    return this.#problem && !this.#dropped ? { projector: this.#projector.name, ...this.#problem } : undefined;
  }

  async #storedCursor(): Promise<Cursor | undefined> {
    return cursorOf(await this.#stores.projections.cursors(this.#log.uid), this.#owner);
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

  async #rowProblem(seq: number, bytes: Uint8Array | undefined, stored: unknown): Promise<Problem> {
    const row = `its row for seq ${seq}`;
    if (!bytes) return { kind: await this.#kindOfMiscount(), problem: `${row} is missing`, seq };
    if (stored === undefined) return { kind: "damaged", problem: `${row} fails its checksum`, seq };
    return { kind: "mismatch", problem: `${row} is not what a replay gives`, seq };
  }

  async #checkSnapshot({ seq, hash, state }: Snapshot<unknown>, chainHash: string): Promise<Problem | undefined> {
    this.#snapshot = undefined;
    const same = (await this.#projector.agrees?.(state, this.#state, seq, this.#log)) ?? sameJson(state, this.#state);
    if (same && hash === chainHash) return undefined;
    return { kind: "mismatch", problem: `its snapshot at seq ${seq} is not what a replay gives`, seq };
  }

  /** Later commits replace these rows, so they can be compared only while the cursor stands still. */
  async #checkIndexHead(): Promise<Problem | undefined> {
    const head = this.#projector.indexHead?.(this.#state, this.#log);
    const problem = head && (await headProblem(this.#stores.index, this.#log.uid, head, this.#requests));
    return problem && (await this.#storedCursor())?.seq === this.cursorSeq ? problem : undefined;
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
      const stray = page.find(({ key }) => !expected.has(crc32(key)));
      if (stray) return stray.key;
      after = page.at(-1)?.key;
    }
    return undefined;
  }
}

function chunkProblem({ value, seq }: Written<Uint8Array>, data: Uint8Array | undefined): Problem | undefined {
  if (data && holds(data, value)) return undefined;
  return { kind: "damaged", problem: `a chunk of seq ${seq} ${data ? "was altered" : "is missing"}`, seq };
}
