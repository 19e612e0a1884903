import {
  type Blobs,
  decodeBase64,
  findNonJson,
  hashHeader,
  LIMITS,
  mediaOf,
  type Position,
  RunledgerError,
  type RuntimeEvent,
  saltedDigest,
  sha256,
} from "@runledger/events";
import { ChainRules, type Faults, type Sealed } from "../rules.ts";
import { ExportDamagedError } from "./damage.ts";
import { type Line, linesOf, parseJson, repeatsKey } from "./lines.ts";
import {
  type EventRecord,
  EXPORT_FORMAT,
  type ExportHead,
  type MediaRecord,
  type Opening,
  type ThreadHead,
} from "./records.ts";
import { threadsProblem } from "./threads.ts";

/** The exported session, or one of its threads. */
export interface Section {
  /** Absent for the session. */
  thread?: ThreadHead;
  /** The section that a thread stands in, and how many of that one's events it inherits. */
  outer?: Section;
  inherited: number;
  rules: ChainRules;
}

/** An event of an export, checked against its own hashes and the events before it. */
export interface Exported {
  section: Section;
  raw: Sealed;
  /** Absent for a type that this release does not know. */
  event?: RuntimeEvent;
  /** Absent if the payload is erased or withheld. */
  body?: { salt: Buffer; text: Buffer };
  /** The digests of the media that it names, and the bytes of those that no earlier event named. */
  media: string[];
  blobs: Blobs;
}

/** Reads an export once, and throws at its first fault. Trust its events only once it has reached the end. */
export class ExportReader {
  opening: Opening | undefined;
  /** The exported session's own. */
  readonly session: Section;
  #section: Section;
  readonly #label: string;
  readonly #threads: ThreadHead[] = [];
  /** Every uid that has started in the file, with the uid of its spawner. */
  readonly #spawners = new Map<string, string | undefined>();
  readonly #faults: Faults = {
    damaged: (seq, problem) => this.damaged(problem, seq),
    cutBatch: (seq, batchEnd) => this.damaged(`it is missing from a batch that ends at seq ${batchEnd}`, seq),
  };
  readonly #named = new Set<string>();
  #waiting: Blobs = new Map();
  #waitingBytes = 0;
  #partial: { digest: string; pieces: Buffer[] } | undefined;
  #line = 0;

  constructor(label: string) {
    this.#label = label;
    this.session = { inherited: 0, rules: new ChainRules(label, this.#faults) };
    this.#section = this.session;
  }

  /** `each` gets the events of the threads too, and `onThread` each thread before its first. */
  async read(
    chunks: AsyncIterable<Buffer>,
    each: (exported: Exported) => void | Promise<void>,
    onThread?: (section: Section) => void,
  ): Promise<ExportHead> {
    let head: ExportHead | undefined;
    for await (const line of linesOf(chunks)) {
      this.#line = line.line;
      if (head) throw this.damaged("something follows the head record");
      const { record } = line;
      if (!record) throw this.#unreadable(line);
      if ((record.runledger === "export") === (this.opening !== undefined))
        throw this.damaged("an export has one opening record, on its first line");
      if (record.runledger === "export") this.opening = record;
      else if (record.runledger === "media") this.#addMedia(record);
      else if (record.runledger === "event") await each(this.#addEvent(record));
      else if (record.runledger === "thread") {
        this.#startThread(record);
        onThread?.(this.#section);
      } else if (record.runledger === "end") this.#endThread(record.session);
      else head = this.#close(record);
    }
    if (!head) throw this.damaged("the file ends without its head record, so it was cut short");
    return head;
  }

  /** A fault at an event, by default the one that is due next. */
  damaged(problem: string, seq?: number): ExportDamagedError {
    const { rules, thread } = this.#section;
    const next = rules.head.seq + 1;
    const where = (seq ?? next) === next && this.#line > 0 ? ` (line ${this.#line})` : "";
    return new ExportDamagedError(this.#label, seq ?? next, problem + where, thread?.name);
  }

  #unreadable({ problem = "", ...line }: Line): RunledgerError {
    if (!("newer" in line) || line.newer === undefined) return this.damaged(problem);
    const formats = `has format ${line.newer}, and this release reads up to ${EXPORT_FORMAT}`;
    return new RunledgerError("unsupported_format", `${this.#label} ${formats}. Upgrade runledger.`);
  }

  #addMedia({ digest, data, more }: MediaRecord): void {
    const piece = decodeBase64(data);
    const partial = this.#partial ?? { digest, pieces: [] };
    this.#waitingBytes += piece?.length ?? 0;
    const isSound = piece && partial.digest === digest && (piece.length > 0 || !more);
    if (!isSound || this.#waitingBytes > LIMITS.payloadBytes) throw this.damaged(`its media ${digest} was altered`);
    if (this.#named.has(digest) || this.#waiting.has(digest)) throw this.damaged(`the media ${digest} is repeated`);
    partial.pieces.push(piece);
    this.#partial = more && partial;
    if (more) return;
    const bytes = Buffer.concat(partial.pieces);
    if (sha256(bytes) !== digest) throw this.damaged(`its media ${digest} was altered`);
    this.#waiting.set(digest, bytes);
  }

  #addEvent(record: EventRecord): Exported {
    const { runledger: _, salt: __, payload: ___, ...envelope } = record;
    const section = this.#section;
    if (hashHeader(envelope) !== envelope.hash) throw this.damaged("its header does not match its hash");
    if (envelope.seq !== section.rules.head.seq + 1) throw this.damaged(`event ${envelope.seq} stands in its place`);
    if (envelope.batchEnd - envelope.seq >= LIMITS.batchEvents) throw this.damaged("its batch is too long");
    const { body, payload } = this.#bodyOf(record);
    const raw: Sealed = Object.assign(envelope, { payload });
    if (!body && !raw.erased) raw.withheld = true;
    const event = section.rules.add(raw);
    this.#noteStart(raw, event);
    const media = [...new Set((event ? mediaOf(event) : []).map(({ digest }) => digest))];
    return { section, raw, event, body, media, blobs: this.#claim(media, raw.seq) };
  }

  /** A uid has one run of events in the whole file, or an import could be given two histories for it. */
  #noteStart({ type, session, seq }: Sealed, event: RuntimeEvent | undefined): void {
    if (type !== "session.started") {
      if (seq === this.#section.inherited + 1) throw this.damaged("its thread does not start there", seq);
      return;
    }
    if (this.#spawners.has(session)) throw this.damaged("its session has started before in this file", seq);
    this.#spawners.set(session, event?.type === "session.started" ? event.payload.spawnedBy?.session : undefined);
  }

  #bodyOf({ salt, payload: text, erased, digest }: EventRecord): Pick<Exported, "body"> & { payload: unknown } {
    if (erased || this.opening?.redacted) {
      if ((salt ?? text) === undefined) return { payload: null };
      throw this.damaged(`it has a payload or a salt, though it is marked as ${erased ? "erased" : "redacted"}`);
    }
    if (salt === undefined || text === undefined) throw this.damaged("its payload or its salt is missing");
    const body = { salt: Buffer.from(salt, "hex"), text: Buffer.from(text) };
    if (saltedDigest(body.salt, body.text) !== digest) throw this.damaged("its payload does not match its digest");
    const payload = body.text.length > LIMITS.payloadBytes ? undefined : parseJson(text);
    if (findNonJson(payload) || repeatsKey(text, payload))
      throw this.damaged("its payload is not JSON within the limits, or repeats a key");
    return { body, payload };
  }

  /** Media must come directly before the first event that names them, so that a file holds no unhashed bytes. */
  #claim(media: readonly string[], seq: number): Blobs {
    const blobs = this.#waiting;
    const missing = media.find((digest) => !this.#named.has(digest) && !blobs.has(digest));
    if (missing) throw this.damaged(`its media ${missing} is missing`, seq);
    if (this.#partial || [...blobs.keys()].some((digest) => !media.includes(digest)))
      throw this.damaged("there is media before it that it does not name", seq);
    for (const digest of media) this.#named.add(digest);
    this.#waiting = new Map();
    this.#waitingBytes = 0;
    return blobs;
  }

  #startThread({ session, name, seq, hash }: ThreadHead): void {
    const outer = this.#section;
    const inherited = outer.rules.head.seq;
    this.#claim([], inherited + 1);
    const thread = { session, name, seq, hash };
    this.#threads.push(thread);
    this.#section = { thread, outer, inherited, rules: outer.rules.fork(this.#label, this.#faults) };
  }

  #endThread(uid: string): void {
    const { thread, outer, inherited, rules } = this.#section;
    if (!outer || thread?.session !== uid) throw this.damaged("a thread ends here that is not the one that began");
    if (rules.head.seq === inherited) throw this.damaged("it is missing");
    this.#reach(thread, "thread");
    this.#finish(uid);
    this.#section = outer;
  }

  #close(head: ExportHead): ExportHead {
    if (this.#section.thread) throw this.damaged("the thread lacks its end record");
    this.#reach(head, "head");
    const { format, session, name, redacted } = this.opening ?? {};
    if (head.format !== format || head.session !== session || head.name !== name || head.redacted !== redacted)
      throw this.damaged("the head record and the opening record disagree", head.seq);
    this.#finish(head.session);
    const held = this.#threads.map((thread) => ({ head: thread, spawner: this.#spawners.get(thread.session) }));
    const problem = threadsProblem(head, held);
    if (problem) throw this.damaged(problem, head.seq);
    return head;
  }

  /** Checks that the section ends where its record says. */
  #reach(end: Position, record: "head" | "thread"): void {
    const { seq, hash } = this.#section.rules.head;
    if (end.seq > seq) throw this.damaged(`it is missing, though the ${record} record is at seq ${end.seq}`);
    if (end.seq < seq) throw this.damaged(`it lies past the ${record} record's seq`, end.seq + 1);
    if (end.hash !== hash) throw this.damaged(`its hash is not the ${record} record's`, seq);
    this.#claim([], seq + 1);
  }

  #finish(uid: string): void {
    const { rules } = this.#section;
    const [blank] = rules.unexplained;
    if (blank) throw this.damaged("its payload is missing, and no event records its erasure", blank);
    rules.finish(uid);
  }
}
