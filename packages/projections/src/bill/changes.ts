// What happened to a conversation between two of its requests, and who did it.
import { type CallPart, callsOf, type EventOf, type Part, partsOf, type RuntimeEvent } from "@runledger/events";
import type { CallerChange, MissCause } from "./account.ts";

/** By how many tokens we have made the messages of a range of seqs smaller. Read makes them larger. */
export interface Removed {
  from: number;
  to: number;
  tokens: number;
}

export interface Changes {
  /** The size of the messages that were added, apart from our Read's calls and results. */
  bytes: number;
  /** Our changes, with the sizes that their events record. */
  ours?: Removed;
  undone?: boolean;
  /** Of our edits and of the caller's, the one that reaches furthest back. `from` is the seq that it reaches. */
  edit?: { from: number; why: Extract<MissCause, { cause: "edit" }> };
  caller?: { from: number; why: CallerChange };
}

/** The calls of our Read in the latest answer. */
export interface ReadCalls {
  eventId: string;
  indexes: number[];
}

export const BYTES_PER_TOKEN = 4;
const MESSAGE_BYTES = 24;
const MEDIA_BYTES = 1000 * BYTES_PER_TOKEN;

export function mergeChanges(a: Changes, b: Partial<Changes>): Changes {
  const earlier = <T extends { from: number }>(one?: T, other?: T): T | undefined =>
    one && other && other.from < one.from ? other : (one ?? other);
  return {
    bytes: a.bytes + (b.bytes ?? 0),
    ours: a.ours && b.ours ? joined(a.ours, b.ours) : (a.ours ?? b.ours),
    undone: a.undone || b.undone,
    edit: earlier(a.edit, b.edit),
    caller: earlier(a.caller, b.caller),
  };
}

export function joined(a: Removed, b: Removed): Removed {
  return { from: Math.min(a.from, b.from), to: Math.max(a.to, b.to), tokens: a.tokens + b.tokens };
}

/** What is left of a saving once the caller drops a range: a prune's share of the rest, and nothing of a checkpoint. */
export function without(removed: Removed, [from, to]: readonly [number, number]): Removed[] {
  const overlap = Math.min(to, removed.to) - Math.max(from, removed.from) + 1;
  if (overlap <= 0) return [removed];
  const left = 1 - overlap / (removed.to - removed.from + 1);
  return left > 0 && !isCheckpoint(removed) ? [{ ...removed, tokens: Math.floor(removed.tokens * left) }] : [];
}

export function isCheckpoint({ from }: Removed): boolean {
  return from === 1;
}

export function readCallsOf({ id, imported, payload }: EventOf<"model.responded">, readTool?: string): ReadCalls {
  // An application's own resources go through Read too, and it would have read those without us.
  const isOurs = ({ name, arguments: input }: CallPart): boolean =>
    (name === readTool || /read/i.test(name)) && input.includes('"ledger://');
  const calls = imported ? [] : callsOf(payload.content);
  return { eventId: id, indexes: calls.flatMap((call, index) => (isOurs(call) ? index : [])) };
}

/** What an event changes in the next prompt. */
export function changeOf(event: RuntimeEvent, reads: ReadCalls | undefined): Partial<Changes> | undefined {
  const { seq } = event;
  const byCaller = (from: number, why: CallerChange): Partial<Changes> => ({ caller: { from, why } });
  const ofMessage = (message: number): Partial<Changes> => byCaller(message, { changed: "message", seq, message });
  const byUs = (edit: "prune" | "checkpoint" | "pin" | "undo", ours: Removed): Partial<Changes> => ({
    ours,
    edit: { from: ours.from, why: { cause: "edit", edit, seq } },
  });
  const ofRead = (bytes: number): Removed => ({ from: seq, to: seq, tokens: -Math.round(bytes / BYTES_PER_TOKEN) });
  switch (event.type) {
    case "user.message":
    case "system.message":
      return { bytes: bytesOf(event.payload.content) };
    case "model.responded": {
      const { content } = event.payload;
      const read = callsOf(content).filter((_, index) => reads?.indexes.includes(index));
      if (read.length === 0) return { bytes: bytesOf(content) };
      const bytes = bytesOf(read.length === callsOf(content).length ? content : read);
      return { bytes: bytesOf(content) - bytes, ours: ofRead(bytes) };
    }
    case "tool.finished": {
      const { call, content } = event.payload;
      const isRead = call && call.eventId === reads?.eventId && reads.indexes.includes(call.index);
      return isRead ? { ours: ofRead(bytesOf(content)) } : { bytes: bytesOf(content) };
    }
    case "context.pruned": {
      const { items } = event.payload;
      const seqs = items.map((item) => item.seq).sort((a, b) => a - b);
      const ours = { from: seqs[0] ?? seq, to: seqs.at(-1) ?? seq, tokens: savedBy(event.payload) };
      // An oversized result is cut before it is first sent, which breaks no cache.
      return items.every(({ reason }) => reason === "oversized") ? { ours } : byUs("prune", ours);
    }
    case "context.compacted":
      if (isCallers(event)) return byCaller(0.5, { changed: "compaction", seq });
      return byUs("checkpoint", { from: 1, to: event.payload.throughSeq, tokens: savedBy(event.payload) });
    case "context.pinned":
      return byUs("pin", { from: seq, to: seq, tokens: 0 });
    case "context.reverted":
      return { ...byUs("undo", { from: seq, to: seq, tokens: 0 }), undone: true };
    // Tools come first in a prompt, then the system prompt, and then the messages.
    case "session.configured":
      if (event.payload.tools) return byCaller(-1, { changed: "tools", seq });
      return event.payload.system === undefined ? undefined : byCaller(0, { changed: "system", seq });
    case "message.revised":
      return ofMessage(event.payload.replaces ?? event.payload.before ?? event.payload.answers?.[0] ?? seq);
    case "context.revised":
      return ofMessage(
        Object.values(event.payload).reduce((first, ranges) => Math.min(first, ranges?.[0]?.[0] ?? seq), seq),
      );
    case "context.rewound":
      return ofMessage(event.payload.toSeq + 1);
    case "context.excluded":
    case "payload.erased":
      return ofMessage(event.payload.seq);
    default:
      return undefined;
  }
}

/** The ranges of seqs that an event takes out of the caller's own prompt. We save nothing on those any more. */
export function droppedBy(event: RuntimeEvent): (readonly [from: number, to: number])[] {
  switch (event.type) {
    case "context.compacted":
      return isCallers(event) ? [[0, event.seq]] : [];
    case "context.revised":
      return [...(event.payload.omitted ?? []), ...(event.payload.removed ?? [])];
    case "context.rewound":
      return [[event.payload.toSeq + 1, event.seq]];
    case "message.revised": {
      const { role, replaces } = event.payload;
      return role === "tool" && replaces ? [[replaces, replaces]] : [];
    }
    case "context.excluded":
      return [[event.payload.seq, event.payload.seq]];
    default:
      return [];
  }
}

function isCallers({ imported, payload: { method } }: EventOf<"context.compacted">): boolean {
  return imported === true || method === "client" || method === "imported";
}

export function savedBy({
  tokensBefore = 0,
  tokensAfter = 0,
}: {
  tokensBefore?: number;
  tokensAfter?: number;
}): number {
  return Math.max(0, tokensBefore - tokensAfter);
}

function bytesOf(content: string | Part[]): number {
  return partsOf(content).reduce((bytes, part) => bytes + partBytes(part), MESSAGE_BYTES);
}

function partBytes(part: Part): number {
  if (part.type === "media" || part.type === "url") return MEDIA_BYTES;
  return Buffer.byteLength(part.type === "call" ? part.name + part.arguments : (part.text ?? ""));
}
