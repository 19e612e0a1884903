import { closingQuote, isJsonObject, type Json, parseJsonText } from "@runledger/events";
import { LRUCache } from "lru-cache";

type Raw = string | Buffer;

/** Where a body's history is: from after its opening bracket to after its last message. */
interface Span {
  key: string;
  start: number;
  end: number;
}

interface Parsed extends Span {
  raw: Raw;
  history: Json[];
}

const HISTORY_KEYS = ['"messages"', '"input"', '"contents"'];
const MIN_LENGTH = 16 * 1024;
const CACHE_BYTES = 64 * 1024 * 1024;
/** The raw body and its parsed strings, at up to two bytes a character each. */
const BYTES_PER_UNIT = 4;

const previous = new LRUCache<string, Parsed>({
  maxSize: CACHE_BYTES,
  sizeCalculation: ({ raw }) => raw.length * BYTES_PER_UNIT,
});

/**
 * `JSON.parse` for the requests of one session. Most clients resend all of the last request's history, byte for byte,
 * and then only what follows it is parsed. The messages that are reused must not be changed.
 */
export function parseGrowing(session: string, raw: Raw): unknown {
  if (raw.length < MIN_LENGTH) return parse(raw);
  const known = previous.get(session);
  const reused = known && continues(raw, known) ? known : undefined;
  const rest = reused ? without(raw, reused.start, reused.end + ",".length) : raw;
  const body = parse(rest);
  // In Latin-1 a character is a byte, so the offsets are those of the buffer.
  const span = findHistory(typeof rest === "string" ? rest : rest.toString("latin1"));
  const added = span && isJsonObject(body) ? body[span.key] : undefined;
  if (
    !span ||
    !isJsonObject(body) ||
    !Array.isArray(added) ||
    added.length === 0 ||
    (reused && span.start !== reused.start)
  ) {
    return reused ? parse(raw) : body;
  }
  const history = [...(reused?.history ?? []), ...added];
  previous.set(session, { ...span, end: span.end + raw.length - rest.length, raw, history });
  return { ...body, [span.key]: history };
}

function parse(raw: Raw): unknown {
  return parseJsonText(raw.toString(), "The request's body");
}

function continues(raw: Raw, { raw: last, end }: Parsed): boolean {
  if (typeof raw === "string")
    return typeof last === "string" && raw[end] === "," && raw.slice(0, end) === last.slice(0, end);
  return typeof last !== "string" && raw[end] === 0x2c && raw.compare(last, 0, end, 0, end) === 0;
}

function without(raw: Raw, from: number, to: number): Raw {
  return typeof raw === "string"
    ? raw.slice(0, from) + raw.slice(to)
    : Buffer.concat([raw.subarray(0, from), raw.subarray(to)]);
}

/** Finds the history in text that is known to be JSON. `undefined` unless there is exactly one. */
function findHistory(text: string): Span | undefined {
  const spans: Span[] = [];
  const marks = /["[\]{}]/g;
  let [depth, lastString, open] = [0, "", -1];
  for (let mark = marks.exec(text); mark; mark = marks.exec(text)) {
    const at = mark.index;
    if (mark[0] === '"') {
      marks.lastIndex = closingQuote(text, at) + 1;
      if (depth !== 1) continue;
      lastString = text.slice(at, marks.lastIndex);
      // An escape could spell the history's key a second time.
      if (
        lastString.includes("\\") &&
        text
          .slice(marks.lastIndex, marks.lastIndex + 64)
          .trimStart()
          .startsWith(":")
      )
        return undefined;
    } else if (mark[0] === "[" || mark[0] === "{") {
      if (depth++ === 1) open = mark[0] === "[" && HISTORY_KEYS.includes(lastString) ? at + 1 : -1;
    } else if (--depth === 1 && open !== -1) {
      spans.push({ key: lastString.slice(1, -1), start: open, end: open + text.slice(open, at).trimEnd().length });
    }
  }
  return spans.length === 1 ? spans[0] : undefined;
}
