const [QUOTE, CLOSE_ARRAY, OPEN_OBJECT] = Buffer.from('"]{');

/** The indent of a byte that is not the first on its line. */
export const MID_LINE = -1;

/** What a line starts: a record, the end of the array, or a field of the body around it. */
export type Boundary = "element" | "close" | "key";

/**
 * The indent at which an array's records start. A JSON string cannot hold a line break, so if each record has its own
 * line or indented block, the indent finds the next record after any damage to quotes or brackets.
 */
export class Margin {
  /** Whether the margin overrides the syntax. It does only after damage, since valid JSON may have any layout. */
  isBinding = false;
  readonly #fieldIndent: number;
  #indent = MID_LINE;
  /** A record's inner lines have been seen at the margin, so a brace there need not start a record. */
  #isFlat = false;
  #recordIndent = MID_LINE;
  #isCrossed = false;

  constructor(fieldIndent = MID_LINE) {
    this.#fieldIndent = fieldIndent;
  }

  get isKnown(): boolean {
    return this.#indent !== MID_LINE && !this.#isFlat;
  }

  /** Whether the current record is an object that starts a line. */
  get startsLine(): boolean {
    return this.#recordIndent !== MID_LINE;
  }

  /** Whether the current record has run over a line that looks like the start of another. */
  get isCrossed(): boolean {
    return this.#isCrossed;
  }

  begin(byte: number | undefined, indent: number, afterDamage: boolean): void {
    this.#recordIndent = byte === OPEN_OBJECT ? indent : MID_LINE;
    this.#isCrossed = false;
    if (this.#indent === MID_LINE && !afterDamage) this.#indent = this.#recordIndent;
  }

  /** The current record has proved to be valid. */
  confirm(): void {
    if (this.isBinding) return;
    this.#isFlat ||= this.#isCrossed;
    this.#indent = this.#recordIndent;
  }

  /** Given the first byte of a later line of the current record, says what that line seems to start. */
  line(byte: number | undefined, indent: number, inString: boolean): Boundary | undefined {
    if (byte === QUOTE && indent === this.#indent && !inString && !this.isBinding) this.#isFlat = true;
    if (!this.isKnown) return undefined;
    if (byte === OPEN_OBJECT && indent === this.#indent) {
      this.#isCrossed = true;
      return "element";
    }
    if (byte === CLOSE_ARRAY && indent < Math.max(this.#indent, 1)) return "close";
    return byte === QUOTE && indent === this.#fieldIndent && indent < this.#indent ? "key" : undefined;
  }
}
