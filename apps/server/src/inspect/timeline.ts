import { appendedRanges } from "@runledger/engine";
import { type EventType, LedgerDamagedError, type RuntimeEvent, yielding } from "@runledger/events";
import type { ReadEvent, SessionLog } from "@runledger/ledger";
import { known, lineOf, pastDamage, type Range, ToolNames } from "./events.ts";
import { previewOf } from "./preview.ts";
import type { Matches, Row, Rows } from "./types.ts";

export interface Filter {
  from: number;
  types?: readonly EventType[];
  text?: string;
  errors?: boolean;
}

/** What one page of a search may look at, and find. */
const MAX_SCANNED = { events: 20_000, bytes: 32 * 1024 * 1024 };
const MAX_MATCHES = 10_000;

/** The rows of some ranges, which are in order. */
export async function rowsOf(log: SessionLog, ranges: readonly Range[]): Promise<Rows> {
  const head = await log.readableEnd();
  const names = new ToolNames(log);
  const rows: Row[] = [];
  for await (const { from, to } of yielding(ranges)) {
    for await (const each of pastDamage(log, { from, to: Math.min(to, head) }))
      rows.push(each instanceof LedgerDamagedError ? damagedRow(each) : await rowOf(log, each, names));
  }
  return { rows, head };
}

/** The rows from a seq on, then each new one, until `signal` aborts. */
export async function* followRows(log: SessionLog, from: number, signal: AbortSignal): AsyncGenerator<Row, void> {
  for await (const range of appendedRanges(log, from, signal)) {
    // Names are not kept from one range to the next, since they may be erased meanwhile.
    const names = new ToolNames(log);
    for await (const event of log.read(range)) {
      if (signal.aborted) return;
      yield await rowOf(log, event, names);
    }
  }
}

export async function matchesOf(log: SessionLog, { from, types, text = "", errors }: Filter): Promise<Matches> {
  const head = await log.readableEnd();
  const to = Math.min(head, from + MAX_SCANNED.events - 1);
  const sought = text.toLowerCase();
  const seqs: number[] = [];
  let bytes = 0;
  for await (const each of pastDamage(log, { from, to, types })) {
    if (seqs.length === MAX_MATCHES || bytes > MAX_SCANNED.bytes) return { seqs, next: each.seq, head };
    // No filter can be sure that a damaged event would not have passed it.
    if (each instanceof LedgerDamagedError) seqs.push(each.seq);
    else {
      bytes += each.payloadBytes;
      const passes = !errors || outcomeOf(known(log, each)).error;
      if (passes && (sought === "" || holds([each.id, each.actor, each.payload], sought))) seqs.push(each.seq);
    }
  }
  return { seqs, next: to < head ? to + 1 : undefined, head };
}

/** Only values count, or a search for "content" would find every message. */
function holds(value: unknown, sought: string): boolean {
  if (typeof value === "string") return readingsOf(value).some((text) => text.toLowerCase().includes(sought));
  return typeof value === "object" && value !== null && Object.values(value).some((each) => holds(each, sought));
}

/** Arguments are JSON text, and so are many results. They may be cut short, so they are unescaped and not parsed. */
function readingsOf(text: string): string[] {
  if (!/^\s*["[{]/.test(text) || !text.includes("\\")) return [text];
  return [text, text.replace(/\\(?:u[\dA-Fa-f]{4}|["\\/bfnrt])/g, (escaped) => JSON.parse(`"${escaped}"`))];
}

function damagedRow({ seq, message }: LedgerDamagedError): Row {
  return { seq, id: "", type: "damaged", time: 0, gist: lineOf(message), bytes: 0, error: true };
}

async function rowOf(log: SessionLog, raw: ReadEvent, names: ToolNames): Promise<Row> {
  const { seq, id, type, time, sourceTime, actor, imported, erased } = raw;
  const event = known(log, raw);
  const tool = event && (await names.of(event));
  return {
    seq,
    id,
    type,
    time,
    sourceTime,
    actor,
    gist: lineOf(previewOf(raw, tool)),
    bytes: erased ? 0 : raw.payloadBytes,
    tool: tool && lineOf(tool),
    ...outcomeOf(event),
    prompt: promptSeqOf(event),
    imported,
    erased,
    inherited: raw.session === log.uid ? undefined : true,
  };
}

function outcomeOf(event: RuntimeEvent | undefined): Pick<Row, "outcome" | "error"> {
  const judged = (outcome: string | undefined, ...bad: string[]): Pick<Row, "outcome" | "error"> => ({
    outcome,
    error: bad.includes(outcome ?? "") || undefined,
  });
  switch (event?.type) {
    case "tool.finished":
      return judged(event.payload.outcome, "error", "unknown");
    case "model.responded":
      return judged(event.payload.stopReason, "overflow", "refusal", "aborted", "error");
    case "approval.resolved":
      return judged(event.payload.approved ? "approved" : "denied", "denied");
    case "model.failed":
      return { outcome: event.payload.kind, error: true };
    default:
      return {};
  }
}

function promptSeqOf(event: RuntimeEvent | undefined): number | undefined {
  if (event?.type === "model.requested") return event.seq;
  if (event?.type === "model.failed") return event.payload.request;
  if (event?.type !== "model.responded") return undefined;
  return event.payload.request ?? (event.payload.purpose === "summary" ? undefined : event.seq);
}
