import { asBuffer } from "@runledger/events";
import { isSpace, LF, parseRecord, RecordBuffer, type SourceRecord } from "./records.ts";

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,:[]{}');

/** The fields in which a request body holds its history. */
export const HISTORY_FIELDS: readonly string[] = ["messages", "input", "contents"];

/**
 * The elements of a JSON array, or the fields of a request body with its history taken apart. The history's own
 * field is given first, as an empty array.
 */
export async function* splitDocument(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<SourceRecord, void> {
  const scanner = new Scanner();
  for await (const chunk of chunks) {
    yield* scanner.scan(asBuffer(chunk));
    if (scanner.expects === "nothing") return;
  }
  yield* scanner.end();
}

/** Finds only where values start and end. `JSON.parse` reads each, so every string and key survives exactly. */
class Scanner {
  expects: "document" | "key" | "value" | "element" | "separator" | "end" | "nothing" = "document";
  readonly #buffer = new RecordBuffer();
  #found: SourceRecord[] = [];
  #inBody = false;
  #field: string | undefined;
  #afterComma = false;
  #line = 1;
  #index = 0;
  /** The line on which the current piece began, or 0 between pieces. */
  #startLine = 0;
  #depth = 0;
  #inString = false;
  #escaped = false;

  scan(chunk: Buffer): SourceRecord[] {
    let start = 0;
    for (let at = 0; at < chunk.length && this.expects !== "nothing"; at++) {
      const byte = chunk[at];
      if (byte === LF) this.#line++;
      if (this.#startLine === 0) {
        if (isSpace(byte) || !this.#begins(byte)) continue;
        this.#startLine = this.#line;
        start = at;
      }
      if (!this.#ends(byte)) continue;
      this.#buffer.add(chunk.subarray(start, at));
      this.#finish(byte);
    }
    if (this.#startLine !== 0) this.#buffer.add(chunk.subarray(start));
    if (this.#buffer.reportOverflow()) this.#found.push(parseRecord(undefined, this.#startLine, this.#index));
    return this.#found.splice(0);
  }

  end(): SourceRecord[] {
    if (this.expects === "end" || this.expects === "document") return [];
    const last = parseRecord(this.#buffer.take(), this.#startLine, this.#index);
    if (this.expects === "element" && last.damage === undefined) this.#found.push(last);
    this.#stop("the file ends before its JSON is closed", last.damage ? this.#startLine || this.#line : this.#line);
    return this.#found;
  }

  /** Handles a byte between pieces, and says whether it starts one. */
  #begins(byte: number | undefined): boolean {
    const { expects } = this;
    if (expects === "document" && (byte === OPEN_ARRAY || byte === OPEN_OBJECT)) {
      this.#inBody = byte === OPEN_OBJECT;
      this.expects = this.#inBody ? "key" : "element";
    } else if (expects === "value" && byte === OPEN_ARRAY && HISTORY_FIELDS.includes(this.#field ?? "")) {
      this.#found.push({ line: this.#line, index: this.#index, bytes: 0, field: this.#field, value: [] });
      this.#afterComma = false;
      this.expects = "element";
    } else if (expects === "separator") this.#delimit(byte);
    else if (expects === "document") this.#stop("it is not valid JSON");
    else if (expects === "end") this.#stop("more text follows the end of the JSON");
    else if (expects !== "value" && !this.#afterComma && (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT)) {
      this.#delimit(byte);
    } else return true;
    return false;
  }

  /** Follows a byte of a piece, and says whether it is the delimiter after it. */
  #ends(byte: number | undefined): boolean {
    if (this.#escaped) this.#escaped = false;
    else if (byte === QUOTE) this.#inString = !this.#inString;
    else if (this.#inString) this.#escaped = byte === BACKSLASH;
    else if (byte === OPEN_ARRAY || byte === OPEN_OBJECT) this.#depth++;
    else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) return this.#depth-- === 0;
    else return this.#depth === 0 && (byte === COMMA || (byte === COLON && this.expects === "key"));
    return false;
  }

  #finish(delimiter: number | undefined): void {
    const { isReported } = this.#buffer;
    const record = parseRecord(this.#buffer.take(), this.#startLine, this.#index);
    if (record.damage && record.bytes === 0 && !record.whole)
      record.damage = "a comma or a colon has no value beside it";
    this.#startLine = 0;
    this.#depth = 0;
    if (this.expects !== "key") {
      if (this.expects === "element") this.#index++;
      if (!isReported) this.#found.push(this.expects === "value" ? { ...record, field: this.#field } : record);
      this.#delimit(delimiter);
    } else if (typeof record.value === "string" && delimiter === COLON) {
      this.#field = record.value;
      this.expects = "value";
    } else this.#stop("it is not valid JSON", record.line);
  }

  #delimit(byte: number | undefined): void {
    const inArray = this.expects === "element";
    this.#afterComma = byte === COMMA;
    if (byte === COMMA) this.expects = inArray ? "element" : "key";
    else if (byte !== (inArray ? CLOSE_ARRAY : CLOSE_OBJECT)) this.#stop("it is not valid JSON");
    else this.expects = inArray && this.#inBody ? "separator" : "end";
  }

  #stop(damage: string, line = this.#line): void {
    this.#found.push({ line, index: this.#index, bytes: 0, damage });
    this.expects = "nothing";
  }
}
