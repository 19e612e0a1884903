import { callsOf, type Payload, type RuntimeEvent } from "@runledger/events";
import {
  type Exported,
  type ExportHead,
  ExportReader,
  Hashes,
  type Section,
  type ThreadHead,
} from "@runledger/ledger/export";
import { isVerified, trackCalls, type UnsettledCall } from "@runledger/projections";
import type { Source } from "../import/source.ts";

/** Consecutive events of an export that one session recorded. An export of a fork has a run for each ancestor. */
export interface Run {
  uid: string;
  createdAt: number;
  parent?: { uid: string; seq: number };
  from: number;
  to: number;
  /** Whether its last event ends a batch. A fork may start inside one. */
  endsBatch: boolean;
  /** Whether, after its last event, that session has a call that it may still run. */
  hasOpenCalls: boolean;
}

/** What is kept in memory of the exported session, or of one of its threads. */
export interface SessionScan {
  head: ThreadHead;
  /** The last is its own. */
  runs: Run[];
  /** For a thread: the uid of the section that it stands in, whose scan covers the events up to `inherited`. */
  outer?: string;
  inherited: number;
  hashes: Hashes;
  /** The types of the erased events, by seq, and the events after `inherited` that record an erasure. */
  erased: Map<number, string>;
  erasures: Payload<"payload.erased">[];
}

/** All that is kept in memory of a sound export. */
export interface ExportScan extends SessionScan {
  head: ExportHead;
  /** Each comes after the one that it stands in. */
  threads: SessionScan[];
  /** The checkpoints whose source hash is not the chain's. `thread` is an id. */
  unverified: { thread?: string; seq: number; throughSeq: number }[];
  /** The media that more than one event names. */
  sharedMedia: Set<string>;
  toolCalls: number;
  toolResults: number;
}

type Totals = Pick<ExportScan, "unverified" | "sharedMedia" | "toolCalls" | "toolResults">;

/** Tracks which calls are open, by the same rules as the transcript projection. */
export class OpenCalls {
  #calls: readonly UnsettledCall[] = [];
  #lastAnswerSeq = 0;

  add(event: RuntimeEvent | undefined): void {
    if (event?.type === "model.responded" && event.payload.purpose !== "summary") this.#lastAnswerSeq = event.seq;
    if (event) this.#calls = trackCalls(this.#calls, event, { put: () => {} }).filter(({ foreign }) => !foreign);
  }

  get any(): boolean {
    return this.#calls.length > 0;
  }

  /** Whether the last answer has an open call. Open calls of earlier answers may never close, so they do not count. */
  get inStep(): boolean {
    return this.#calls.some(({ seq }) => seq === this.#lastAnswerSeq);
  }
}

/** What is known of an export even if its scan fails. */
export interface PartialScan extends Pick<ExportScan, "unverified"> {
  /** The name on its first line. */
  name?: string;
}

/** Checks a whole export, with no store. It throws at the first fault, leaving what it had found in `partial`. */
export async function scan(
  source: Source,
  onRead?: (bytes: number) => void,
  partial: PartialScan = { unverified: [] },
): Promise<ExportScan> {
  const reader = new ExportReader(source.label);
  const totals: Totals = { unverified: partial.unverified, sharedMedia: new Set(), toolCalls: 0, toolResults: 0 };
  const own = new Scanner(reader.session);
  const scanners = new Map<Section | undefined, Scanner>();
  const scannerOf = (section: Section | undefined): Scanner => scanners.get(section) ?? own;
  const reading = reader.read(
    source.chunks(onRead),
    (exported) => scannerOf(exported.section).add(exported, totals),
    (section) => scanners.set(section, new Scanner(section, scannerOf(section.outer))),
  );
  const head = await reading.finally(() => {
    partial.name = reader.opening?.name;
  });
  const threads = [...scanners].flatMap(([section, { found }]) =>
    section?.thread ? { ...found, head: section.thread, outer: (section.outer?.thread ?? head).session } : [],
  );
  return { ...own.found, ...totals, head, threads };
}

/** Takes in the events of one section. */
class Scanner {
  readonly found: Omit<SessionScan, "head">;
  /** A thread starts with none, since a fork never runs a call that it inherits. */
  readonly #calls = new OpenCalls();

  constructor({ inherited, rules }: Section, outer?: Scanner) {
    const runs = outer?.found.runs.map((run) => ({ ...run })) ?? [];
    this.found = { runs, inherited, hashes: new Hashes(outer?.found.hashes), erased: rules.erased, erasures: [] };
  }

  async add({ section, raw, event, media, blobs }: Exported, totals: Totals): Promise<void> {
    const { hashes, runs, erasures } = this.found;
    hashes.push(raw.hash);
    this.#calls.add(event);
    const last = runs.at(-1);
    const end = { to: raw.seq, endsBatch: raw.batchEnd === raw.seq, hasOpenCalls: this.#calls.any };
    if (last?.uid === raw.session) Object.assign(last, end);
    else {
      const parent = last && { uid: last.uid, seq: last.to };
      runs.push({ uid: raw.session, createdAt: raw.time, parent, from: raw.seq, ...end });
    }
    for (const digest of media) if (!blobs.has(digest)) totals.sharedMedia.add(digest);
    if (event?.type === "model.responded") totals.toolCalls += callsOf(event.payload.content).length;
    if (event?.type === "tool.finished") totals.toolResults++;
    if (event?.type === "payload.erased") erasures.push(event.payload);
    if (event?.type !== "context.compacted" || event.erased) return;
    if (!(await isVerified(event, { hashAt: async (seq) => hashes.at(seq) })))
      totals.unverified.push({ thread: section.thread?.name, seq: event.seq, throughSeq: event.payload.throughSeq });
  }
}
