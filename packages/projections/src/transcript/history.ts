import { mediaOf, type Outcome, type Part, partsOf, type RuntimeEvent, textOf } from "@runledger/events";
import { type Fold, seqKey, seqRange } from "../projector.ts";
import type { RowReader } from "../rows.ts";
import { isSameCall, type UnsettledCall } from "./calls.ts";

/** A message of the whole history, shown or not. A result's text is left to the archive. */
export type HistoryRow = { seq: number } & (
  | { role: "user" | "system" | "assistant" | "note"; text: string; archived?: string }
  | { role: "tool"; archived: string; name?: string; outcome: Outcome; stepSeq?: number }
);

const PREFIX = "h";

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
    put({ seq, role, text: textOf(event.payload.content), archived: mediaOf(event).length > 0 ? id : undefined });
  } else if (event.type === "model.responded" && event.payload.purpose !== "summary") {
    put({ seq, role: "assistant", text: answerText(partsOf(event.payload.content)) });
  } else if (event.type === "tool.finished") {
    const { name, outcome } = event.payload;
    const call = calls.find((each) => isSameCall(each, event.payload.call));
    put({ seq, role: "tool", archived: id, name: call?.name ?? name, outcome, stepSeq: call?.seq });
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
