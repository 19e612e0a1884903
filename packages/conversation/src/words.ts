import { preview } from "@runledger/context";

const LINE_LENGTH = 200;

export const number = (value: number): string => value.toLocaleString("en-US");
export const counted = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** The start of a text, on one line. */
export const lineOf = (text: string): string => preview(text, LINE_LENGTH);

export function lineCount(text: string): number {
  let lines = text === "" || text.endsWith("\n") ? 0 : 1;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  return lines;
}

/** A path as it reads from the working folder, if it is within that. */
export function relativeTo(folder: string | undefined, path: string): string {
  const isWithin = folder && path.startsWith(folder) && /^[/\\]./.test(path.slice(folder.length));
  return isWithin ? path.slice(folder.length + 1) : path.replace(/^\.\/(?=.)/, "");
}
