// What an agent can hardly write without having seen it.

/** A text's long words. */
export function longWords(text: string): string[] {
  return text.match(/[\w./-]{12}[\w./-]*/g) ?? [];
}

const MIN_LINE_LENGTH = 30;

/** A text's long lines, such as a command or an edit's old text, without line numbers and the marks of a diff. */
export function longLines(text: string): string[] {
  const bare = (line: string): string => line.replace(/^(?:\s*\d+[\t→:])?[-+ ]?/, "").trim();
  return text
    .split("\n")
    .map(bare)
    .filter(({ length }) => length >= MIN_LINE_LENGTH);
}
