import { encodeText, mediaOf, type Outcome, type Part, partsOf, type RuntimeEvent, textOf } from "@runledger/events";
import { projectionDamaged } from "../checked.ts";
import { type Fold, seqKey, seqRange } from "../projector.ts";
import type { RowReader } from "../rows.ts";
import { isSameCall, type UnsettledCall } from "./calls.ts";

/** A message of the whole history, shown or not. A result's text is in the archive; a long text is in pieces. */
export type HistoryRow = {
  seq: number;
  /** It is a caller's new wording of the message at this seq, and is read in that one's place. */
  replaces?: number;
} & (
  | { role: "user" | "system" | "assistant" | "note"; text: string | { bytes: number }; archived?: string }
  | { role: "tool"; archived: string; name?: string; outcome: Outcome; stepSeq?: number; stepId?: string }
);

const PREFIX = "h";
/** Long texts are stored in pieces of this size, so that reading a page does not load the whole message. */
const PIECE_BYTES = 64 * 1024;

const pieceKey = (seq: number, index: number): string => `${seqKey("m", seq)}/${index}`;

/** What a history row holds for this text. */
function keepText(seq: number, text: string, fold: Fold): string | { bytes: number } {
  if (text.length <= PIECE_BYTES) return text;
  const bytes = encodeText(text);
  // A piece may end inside a character, so it holds a character for each byte.
  for (let from = 0; from < bytes.length; from += PIECE_BYTES)
    fold.put(pieceKey(seq, from / PIECE_BYTES), bytes.toString("latin1", from, from + PIECE_BYTES));
  return { bytes: bytes.length };
}

/** Some bytes of the long text at `seq`. `to` is at most its size. */
export async function readLongText(rows: RowReader, seq: number, from: number, to: number): Promise<Buffer> {
  const first = Math.floor(from / PIECE_BYTES);
  let pieces = "";
  for (let index = first; index * PIECE_BYTES < to; index++) {
    const piece = await rows.get<string>(pieceKey(seq, index));
    if (piece === undefined) throw projectionDamaged(`the text of message ${seq} has lost a piece`);
    pieces += piece;
  }
  return Buffer.from(pieces.slice(from - first * PIECE_BYTES, to - first * PIECE_BYTES), "latin1");
}

/** A model's words and calls as plain text. Its reasoning is not meant to be read back. */
export function answerText(parts: readonly Part[]): string {
  const lines = parts.map((part) => {
    if (part.type === "call") return `[calls ${part.name}] ${part.arguments}`;
    if (part.type === "opaque") return part.text ?? "";
    return part.type === "reasoning" ? "" : textOf([part]);
  });
  return lines.filter((line) => line !== "").join("\n");
}

/** Writes the event's history row, if it has one. `calls` are those that were unsettled before it. */
export function recordHistory(event: RuntimeEvent, calls: readonly UnsettledCall[], fold: Fold): void {
  const { seq, id } = event;
  const put = (row: HistoryRow): void => fold.put(seqKey(PREFIX, seq), row);
  if (event.type === "user.message" || event.type === "system.message") {
    const role = event.type === "user.message" ? "user" : "system";
    const text = keepText(seq, textOf(event.payload.content), fold);
    put({ seq, role, text, archived: mediaOf(event).length > 0 ? id : undefined });
  } else if (event.type === "model.responded" && event.payload.purpose !== "summary") {
    put({ seq, role: "assistant", text: keepText(seq, answerText(partsOf(event.payload.content)), fold) });
  } else if (event.type === "tool.finished") {
    const { name, outcome } = event.payload;
    const call = calls.find((each) => isSameCall(each, event.payload.call));
    // The seq of a call that was closed is no longer known.
    const step = call ? { stepSeq: call.seq } : { stepId: event.payload.call?.eventId };
    put({ seq, role: "tool", archived: id, name: call?.name ?? name, outcome, ...step });
  } else if (event.type === "message.revised") {
    const { role, content, replaces, name, outcome = "ok" } = event.payload;
    const archived = role !== "assistant" && mediaOf(event).length > 0 ? id : undefined;
    if (role === "tool") put({ seq, replaces, role, archived: id, name, outcome });
    else put({ seq, replaces, role, text: keepText(seq, answerText(partsOf(content)), fold), archived });
  } else if (event.type === "context.rewound") {
    put({ seq, role: "note", text: `The conversation went back to #${event.payload.toSeq}.` });
  } else if (event.type === "context.reverted") {
    put({ seq, role: "note", text: `The change at #${event.payload.seq} was undone.` });
  }
}

export function scanHistory(
  rows: RowReader,
  from: number,
  to: number,
  descending = false,
): AsyncGenerator<HistoryRow, void> {
  return rows.scan<HistoryRow>({ ...seqRange(PREFIX, from, to), descending });
}
