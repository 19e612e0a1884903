import { RunledgerError } from "@runledger/events";
import type { IndexStore, SqlValue } from "@runledger/projections";
import { metadataValue } from "../fold/description.ts";
import { storable, storableKey } from "../storable.ts";

/** Which sessions a query is about. */
export interface Scope {
  /** The start of their ids. */
  prefix?: string;
  /** Values that their metadata has, by path, as in `{ "customer.id": 7 }`. A thread has its session's. */
  metadata?: Record<string, string | number | boolean>;
  /** A period, in milliseconds since 1970. It ends before `until`. */
  since?: number;
  until?: number;
}

/** Sorts after any text that an id goes on with. */
const LAST = "\u{10ffff}".repeat(2);

/** One SELECT on the index, whose values are bound and never written into its text. `s` is the session's row. */
export class Select {
  readonly #store: IndexStore;
  readonly #values: SqlValue[] = [];
  readonly #conditions: string[] = [];

  constructor(store: IndexStore, { prefix, metadata = {} }: Scope) {
    this.#store = store;
    this.where(this.hasPrefix("s", prefix));
    for (const [key, value] of Object.entries(metadata)) {
      this.where(`s.root IN (
        SELECT o.uid FROM ${this.table("metadata")} m JOIN ${this.table("sessions")} o ON o.id = m.session
        WHERE m.key = ${this.bind(storableKey(key))} AND m.value = ${this.bind(metadataValue(value))}
        AND ${this.hasPrefix("o", prefix)})`);
    }
  }

  table(name: "sessions" | "metadata" | "requests" | "calls" | "texts"): string {
    return `${this.#store.schema}index_${name}`;
  }

  readonly bind = (value: SqlValue): string =>
    `$${this.#values.push(typeof value === "string" ? storable(value) : value && Math.ceil(value))}`;

  /** Also leaves out the sessions that have yet to be indexed. */
  hasPrefix(row: string, prefix = ""): string {
    if (prefix === "") return `coalesce(${row}.name, '') <> ''`;
    return `${row}.name >= ${this.bind(prefix)} AND ${row}.name < ${this.bind(prefix + LAST)}`;
  }

  where(condition: string): void {
    this.#conditions.push(`(${condition})`);
  }

  /** Keeps the rows that overlap a period. */
  during({ since, until }: Scope, first: string, last = first): void {
    if (since !== undefined) this.where(`${last} >= ${this.bind(since)}`);
    if (until !== undefined) this.where(`${first} < ${this.bind(until)}`);
  }

  /** The conditions go between the two parts. */
  rows<Row>(start: string, end = ""): Promise<Row[]> {
    return this.#store.select<Row>(`${start} WHERE ${this.#conditions.join(" AND ")} ${end}`, this.#values);
  }
}

/** The key that `metadata.KEY` names. */
export function metadataKey(name: string): string | undefined {
  return /^metadata\../s.test(name) ? storableKey(name.slice("metadata.".length)) : undefined;
}

/** A page's `next`: the values by which its last row was sorted. */
export function cursorOf(values: readonly (string | number)[]): string {
  return Buffer.from(JSON.stringify(values)).toString("base64url");
}

/** The values of a cursor, which must have these types. */
export function readCursor(cursor: string, types: readonly ("string" | "number")[]): SqlValue[] {
  try {
    const values: SqlValue[] = JSON.parse(Buffer.from(cursor, "base64url").toString());
    const fits = (value: SqlValue, at: number): boolean =>
      types[at] === "number" ? Number.isSafeInteger(value) : typeof value === "string";
    if (values.length === types.length && values.every(fits)) return values;
  } catch {
    // The same error as for a cursor of another query.
  }
  throw new RunledgerError("invalid_input", "`after` is not the `next` of a page of this query.");
}
