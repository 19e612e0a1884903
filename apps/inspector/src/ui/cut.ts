const LINE_LENGTH = 140;

/** Where about `lines` lines end, at white space so that no ref is cut in two. */
export function cutOf(text: string, lines: number): number {
  const head = text
    .slice(0, lines * LINE_LENGTH)
    .split("\n", lines)
    .join("\n").length;
  return head + Math.max(0, text.slice(head, head + LINE_LENGTH).search(/\s|$/));
}

/** The start of a text. It never splits a surrogate pair or a CRLF, whose half would show as a hidden character. */
export function startOf(text: string, end: number): string {
  const splits = /^(?:\r\n|[\ud800-\udbff][\udc00-\udfff])$/.test(text.slice(end - 1, end + 1));
  return text.slice(0, splits ? end - 1 : end);
}
