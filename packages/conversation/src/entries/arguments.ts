import { isJsonObject } from "@runledger/events";
import { mapLiterals, parsedJson } from "../json-strings.ts";
import type { Block, Entry } from "../schemas.ts";
import { lineOf, relativeTo } from "../words.ts";
import { indented, labelled, textBlock } from "./blocks.ts";
import { type Editing, editingOf, type Fields } from "./edits.ts";

/** A tool's name and its arguments, parsed once. */
export interface Arguments extends Editing {
  text: string;
  fields: Fields | undefined;
}

/** The arguments that say most about a call, best first. */
const TELLING = "command cmd pattern query file_path filePath path url description question subject skill".split(" ");
const MAX_FIELD_LENGTH = 160;

export function argumentsOf(tool: string, text: string): Arguments {
  const value = parsedJson(text);
  const fields = isJsonObject(value) ? value : undefined;
  return { text, fields, ...editingOf(tool, text, fields) };
}

/** One line that says what a call is about. */
export function summaryOf(
  { text, fields, edits }: Arguments,
  folder: string | undefined,
): Pick<Entry, "summary" | "isPath"> {
  if (edits.length > 1) {
    const names = edits.map(({ path }) => path.split(/[/\\]/).at(-1));
    return { summary: lineOf(`${edits.length} files: ${names.join(", ")}`) };
  }
  const best = TELLING.find((name) => fields?.[name]);
  const path = edits[0]?.path ?? (best && /path$/i.test(best) ? fields?.[best] : undefined);
  if (typeof path === "string") return { summary: lineOf(relativeTo(folder, path)), isPath: true };
  if (!fields) return { summary: lineOf(text) };
  const wordsOf = (value: unknown): string => {
    const words =
      Array.isArray(value) && value.every((each) => typeof each === "string") ? value.join(" ") : indented(value);
    return folder ? words.replaceAll(`${folder}/`, "") : words;
  };
  if (best) return { summary: lineOf([fields[best], fields.path ?? []].flat().map(wordsOf).join(" ")) };
  const given = Object.entries(fields).filter(([, value]) => value !== "");
  return { summary: lineOf(given.map(([name, value]) => `${name}: ${wordsOf(value)}`).join(", ")) };
}

/** All the arguments, decoded, with an edit as a diff. */
export function argumentBlocks(seq: number, { text, fields, diffs }: Arguments): Block[] {
  const diffOf = (name: string, label: string): Block[] | undefined =>
    diffs.get(name)?.flatMap((runs, index, all) => {
      const blocks = runs.map(({ style, text }) => textBlock(seq, style, text));
      return labelled(all.length > 1 ? `${label} ${index + 1} of ${all.length}` : label, blocks);
    });
  if (!fields) return diffOf("", "Patch") ?? (text ? [textBlock(seq, "code", text, "Arguments")] : []);
  if (!isLossless(text, fields)) {
    const decoded = mapLiterals(text, (value) => `"${value}"`);
    return [textBlock(seq, "code", decoded, "Arguments")];
  }
  const [short, long]: [Block[], Block[][]] = [[], []];
  for (const [name, value] of Object.entries(fields)) {
    const diff = diffOf(name, /^(new|old|edits)/.test(name) ? "Change" : name);
    const shown = diff ? "" : indented(value) || '""';
    if (diff) long.push(diff);
    else if (shown.length > MAX_FIELD_LENGTH || shown.includes("\n")) long.push([textBlock(seq, "code", shown, name)]);
    else short.push(textBlock(seq, "field", shown, name));
  }
  return [short, ...long].flat();
}

/** Parsing rounds a long number, and drops a field that is given twice. */
function isLossless(text: string, fields: Fields): boolean {
  const written = JSON.stringify(fields);
  const compact = (between: string): string => between.replace(/\s/g, "");
  return written === text || written === mapLiterals(text, (value) => JSON.stringify(value), compact);
}
