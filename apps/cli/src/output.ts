import { once } from "node:events";

export function escapeUnit(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Text from a transcript must not drive the terminal, so control and direction characters are spelled out. */
export function neutralise(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, escapeUnit);
}

/** Writes to standard output as it is, and waits if the reader is slow. */
export async function write(data: string | Uint8Array): Promise<void> {
  if (!process.stdout.write(data)) await once(process.stdout, "drain");
}

/** Prints lines. Pass a long list as an array, since spreading it would overflow the stack. */
export function print(...lines: (string | string[])[]): Promise<void> {
  return write(`${neutralise(lines.flat().join("\n"))}\n`);
}

export function printJson(value: unknown): Promise<void> {
  return printJsonText(JSON.stringify(value));
}

export function printJsonText(text: string): Promise<void> {
  // JSON leaves some control characters raw. Escaping them changes the text but not the value.
  return write(`${process.stdout.isTTY ? neutralise(text) : text}\n`);
}

export function warn(message: string): void {
  process.stderr.write(`${neutralise(message)}\n`);
}

/** A line of a long-running command's log. */
export function logLine(entry: object): void {
  warn(JSON.stringify({ time: new Date().toISOString(), ...entry }));
}

/** Aligned columns. Numbers go to the right. */
export function table(rows: readonly (readonly (string | number)[])[]): string[] {
  const cells = rows.map((row) => row.map((cell) => (typeof cell === "number" ? number(cell) : oneLine(cell))));
  const widths: number[] = [];
  for (const row of cells) for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
  const isNumeric = (at: number): boolean => rows.some((row) => typeof row[at] === "number");
  const numeric = widths.map((_, at) => isNumeric(at));
  return cells.map((row) =>
    row
      .map((cell, at) => (numeric[at] ? cell.padStart(widths[at] ?? 0) : cell.padEnd(widths[at] ?? 0)))
      .join("  ")
      .trimEnd(),
  );
}

export function oneLine(text: string, length = Infinity): string {
  const line = neutralise(
    text
      .slice(0, length * 4)
      .replace(/\s\s*/g, " ")
      .trim(),
  );
  return line.length > length ? `${line.slice(0, length - 1).toWellFormed()}…` : line;
}

export function number(value: number): string {
  return value.toLocaleString("en-US");
}

export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** An ISO time, or the bare number if a transcript gave one that is out of a date's range. */
export function timestamp(ms: number): string {
  const date = new Date(ms);
  return Number.isNaN(date.getTime()) ? String(ms) : `${date.toISOString().slice(0, -5)}Z`;
}

/** A command as it can be pasted into a shell. An operand that looks like a flag has to follow `--`. */
export function commandLine(name: string, operands: readonly string[], flags: readonly string[] = []): string {
  const words = operands.some((each) => each.startsWith("-")) ? [...flags, "--", ...operands] : [...operands, ...flags];
  return ["runledger", name, ...words.map(shellWord)].join(" ");
}

/** A word as it can be pasted into a shell. */
export function shellWord(text: string): string {
  return /^[\w./:@=+,-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
