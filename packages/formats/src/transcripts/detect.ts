import {
  asBuffer,
  type Dialect,
  isJsonObject,
  type Json,
  type JsonObject,
  quote,
  RunledgerError,
} from "@runledger/events";
import { STEPS, showsTrajectory } from "./atif/document.ts";
import { ClaudeCodeReader, isClaudeCodeRecord } from "./claude-code.ts";
import { CodexReader, isCodexRecord } from "./codex.ts";
import { HISTORY_FIELDS, splitDocument } from "./document.ts";
import { dialectOfBody, dialectOfMessage, MESSAGE_DIALECTS, MessagesReader } from "./messages.ts";
import { isPiRecord, PiReader } from "./pi/reader.ts";
import type { Reader } from "./reader.ts";
import { isSpace, type SourceRecord, splitLines, TOO_LARGE } from "./records.ts";
import type { TranscriptText } from "./text.ts";
import type { Transcript } from "./transcript.ts";

const LOG_FORMATS = {
  pi: { matches: isPiRecord, Reader: PiReader },
  "claude-code": { matches: isClaudeCodeRecord, Reader: ClaudeCodeReader },
  codex: { matches: isCodexRecord, Reader: CodexReader },
};

type LogFormat = keyof typeof LOG_FORMATS;
/** A kind of file that can be imported: an agent's log, an ATIF trajectory, or a dialect's message array. */
export type TranscriptFormat = LogFormat | "atif" | Dialect;

const TRANSCRIPT_FORMATS: readonly TranscriptFormat[] = [
  ...(Object.keys(LOG_FORMATS) as LogFormat[]),
  "atif",
  ...MESSAGE_DIALECTS,
];

const ENCODINGS = "A file must be UTF-8, or UTF-16 with a byte order mark.";
const KNOWN = TRANSCRIPT_FORMATS.join(", ");

/** A file in which this many records show no format has none. */
const PROBE_RECORDS = 1000;
const START_BYTES = 64;

/** A file holds no conversation of the kind that was asked for, as opposed to a damaged one. */
export class NotATranscriptError extends RunledgerError {
  constructor(message: string) {
    super("invalid_transcript", message);
  }
}

export interface Layout {
  format: TranscriptFormat;
  /** JSON Lines, the same with each record over several lines, or one JSON value. */
  container: "lines" | "indented" | "document";
  /** Whether the file starts with lines that are not JSON, as a text that merely quotes a message does. */
  startsAsProse: boolean;
  /** The fields of a request body, with an empty history. */
  body: JsonObject;
}

export function recordsOf(text: TranscriptText, container: Layout["container"]): AsyncIterable<SourceRecord> {
  return container === "document" ? splitDocument(text.chunks()) : splitLines(text.chunks(), container === "indented");
}

export function createReader(format: LogFormat | Dialect, body: JsonObject, transcript: Transcript): Reader {
  return isLog(format) ? new LOG_FORMATS[format].Reader(transcript) : new MessagesReader(transcript, format, body);
}

export function checkFormat(from: TranscriptFormat | undefined): void {
  if (from === undefined || TRANSCRIPT_FORMATS.includes(from)) return;
  throw new RunledgerError("invalid_input", `${quote(String(from))} is not a transcript format. Use one of: ${KNOWN}.`);
}

/** Tells a transcript's format from its content. `from` settles what the content leaves open. */
export async function detectLayout(text: TranscriptText, from?: TranscriptFormat): Promise<Layout> {
  const container = await containerOf(text);
  const layout: Layout =
    container === "trajectory"
      ? { format: "atif", container: "document", body: {}, startsAsProse: false }
      : await layoutOfRecords(text, container, from);
  if (from !== undefined && layout.format !== from)
    throw new NotATranscriptError(`${text.label} is in the format ${layout.format}, not ${from}.`);
  return layout;
}

async function layoutOfRecords(
  text: TranscriptText,
  container: Layout["container"],
  from: TranscriptFormat | undefined,
): Promise<Layout> {
  const { found, plain, body, damage, leadingDamage } = await probe(recordsOf(text, container), from);
  const fallback = plain ? (MESSAGE_DIALECTS.find((each) => each === from) ?? dialectOfBody(body)) : undefined;
  const format = found ?? fallback;
  if (format === undefined) {
    const hint = damage ? ` At line ${damage.line}, ${damage.damage}. ${ENCODINGS}` : "";
    throw new NotATranscriptError(`${text.label} holds no messages in a known format (${KNOWN}).${hint}`);
  }
  return { format, container, body, startsAsProse: container === "lines" && leadingDamage > 1 };
}

function isLog(format: TranscriptFormat): format is LogFormat {
  return Object.hasOwn(LOG_FORMATS, format);
}

async function containerOf(text: TranscriptText): Promise<Layout["container"] | "trajectory"> {
  const start = await startOf(text);
  if (start === "") throw new NotATranscriptError(`${text.label} is empty.`);
  if (start.startsWith("[")) return "document";
  const fields = new Map<string, Json | undefined>();
  for await (const { field, value, damage } of splitDocument(text.chunks(), [...HISTORY_FIELDS, STEPS])) {
    if (damage === TOO_LARGE) break;
    if (field === undefined) continue;
    if (HISTORY_FIELDS.includes(field)) return "document";
    if (showsTrajectory(fields.set(field, value))) return "trajectory";
  }
  return /^\{[ \t\r]*\n[ \t]/.test(start) ? "indented" : "lines";
}

/** The first bytes after any white space, a character to each. */
export async function startOf(text: TranscriptText): Promise<string> {
  let start = "";
  for await (const chunk of text.chunks()) {
    const from = start ? 0 : chunk.findIndex((byte) => !isSpace(byte));
    if (from !== -1) start += asBuffer(chunk).toString("latin1", from, from + START_BYTES);
    if (start.length >= START_BYTES) break;
  }
  return start;
}

interface Probe {
  found?: TranscriptFormat;
  /** Whether it holds a message that any dialect could have written. */
  plain: boolean;
  body: JsonObject;
  damage?: SourceRecord;
  /** How many records are unreadable before one is readable. */
  leadingDamage: number;
}

async function probe(records: AsyncIterable<SourceRecord>, from: TranscriptFormat | undefined): Promise<Probe> {
  const fields = new Map<string, Json>();
  const seen: Omit<Probe, "body"> = { plain: false, leadingDamage: 0 };
  for await (const record of records) {
    const { value, field } = record;
    if (value === undefined) {
      seen.damage ??= record;
      // Its end may never come.
      if (record.damage === TOO_LARGE) break;
      if (record.index === seen.leadingDamage) seen.leadingDamage++;
    } else if (field !== undefined) {
      fields.set(field, value);
      seen.plain ||= field === "input" && typeof value === "string";
    } else if (isJsonObject(value)) {
      const format = TRANSCRIPT_FORMATS.find((each) => isLog(each) && LOG_FORMATS[each].matches(value));
      const marked =
        format ?? (["role", "type", "parts"].some((key) => key in value) ? dialectOfMessage(value) : undefined);
      if (seen.found === undefined || (from !== undefined && marked === from)) seen.found = marked;
      seen.plain ||= typeof value.role === "string" && "content" in value;
    }
    // A body is read to its end, because its system prompt and tools may follow its messages.
    const settled = seen.found !== undefined && seen.found === (from ?? seen.found) && fields.size === 0;
    if (settled || (!seen.plain && seen.found === undefined && record.index >= PROBE_RECORDS)) break;
  }
  return { ...seen, body: Object.fromEntries(fields) };
}
