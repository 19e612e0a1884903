import { type Dialect, quote, RunledgerError } from "@runledger/events";

/** A dialect's entry in a table. `action` says what was asked, for the error where it has none. */
export function lookUp<Table extends Partial<Record<Dialect, unknown>>, D extends Dialect>(
  table: Table,
  dialect: D,
  action: string,
): NonNullable<Table[D]> {
  const found = table[dialect];
  if (found && Object.hasOwn(table, dialect)) return found;
  const known = Object.keys(table).join(", ");
  throw new RunledgerError(
    "invalid_input",
    `Cannot ${action} the dialect ${quote(String(dialect))}. Use one of: ${known}.`,
  );
}
