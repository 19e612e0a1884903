import { callsOf, type Payload, type RuntimeEvent } from "@runledger/events";
import { type ExportHead, ExportReader, Hashes } from "@runledger/ledger/export";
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

/** All that is kept in memory of a sound export. */
export interface ExportScan {
  head: ExportHead;
  /** The last is the exported session's own. */
  runs: Run[];
  hashes: Hashes;
  /** The types of the erased events, by seq, and the events that record that. */
  erased: Map<number, string>;
  erasures: Payload<"payload.erased">[];
  /** The checkpoints whose source hash is not the chain's. */
  unverified: { seq: number; throughSeq: number }[];
  /** The media that more than one event names. */
  sharedMedia: Set<string>;
  toolCalls: number;
  toolResults: number;
}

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
  const found: Omit<ExportScan, "head"> = {
    runs: [],
    hashes: new Hashes(),
    erased: reader.rules.erased,
    erasures: [],
    unverified: partial.unverified,
    sharedMedia: new Set(),
    toolCalls: 0,
    toolResults: 0,
  };
  const calls = new OpenCalls();
  const reading = reader.read(source.chunks(onRead), async ({ raw, event, media, blobs }) => {
    found.hashes.push(raw.hash);
    calls.add(event);
    const last = found.runs.at(-1);
    const end = { to: raw.seq, endsBatch: raw.batchEnd === raw.seq, hasOpenCalls: calls.any };
    if (last?.uid === raw.session) Object.assign(last, end);
    else {
      const parent = last && { uid: last.uid, seq: last.to };
      found.runs.push({ uid: raw.session, createdAt: raw.time, parent, from: raw.seq, ...end });
    }
    for (const digest of media) if (!blobs.has(digest)) found.sharedMedia.add(digest);
    if (event) await note(found, event);
  });
  const head = await reading.finally(() => {
    partial.name = reader.opening?.name;
  });
  return { head, ...found };
}

async function note(found: Omit<ExportScan, "head">, event: RuntimeEvent): Promise<void> {
  if (event.type === "model.responded") found.toolCalls += callsOf(event.payload.content).length;
  if (event.type === "tool.finished") found.toolResults++;
  if (event.type === "payload.erased") found.erasures.push(event.payload);
  if (event.type !== "context.compacted" || event.erased) return;
  if (!(await isVerified(event, { hashAt: async (seq) => found.hashes.at(seq) })))
    found.unverified.push({ seq: event.seq, throughSeq: event.payload.throughSeq });
}
