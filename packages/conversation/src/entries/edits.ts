// The calls by which coding agents change files: Claude Code, Codex, pi, Gemini CLI, opencode and SWE-agent.
import { diffLines } from "diff";
import type { FileChange } from "../schemas.ts";
import { lineCount } from "../words.ts";

/** Lines of a diff that have the same sign. */
export interface Run {
  style: "same" | "added" | "removed";
  text: string;
}

export interface Edit extends Pick<FileChange, "path" | "action"> {
  runs: Run[];
}

/** What a call's arguments come to as diffs. */
export interface Editing {
  edits: Edit[];
  /** What is shown in place of an argument. Under `""` is what is shown in place of arguments that are not JSON. */
  diffs: Map<string, Run[][]>;
}

export type Fields = Record<string, unknown>;

const EDITORS =
  /^(multi_?edit|notebook_?edit|edit(_?file)?|write(_?file)?|create(_?file)?|replace|str_replace(_editor|_based_edit_tool)?)$/i;
const PATHS = ["file_path", "filePath", "path", "notebook_path", "filename"];
const OLD_TEXTS = ["old_string", "oldString", "oldText", "old_str"];
const NEW_TEXTS = ["new_string", "newString", "newText", "new_str", "new_source", "insert_text"];
const WHOLE_TEXTS = ["content", "file_text"];
const SHELLS = /^(bash|shell|shell_command|local_shell|exec|exec_command)$/i;
const PATCH_HEADER = /^\*\*\* (Add File|Update File|Delete File|Move to): (.+?)\r?$/;
const ACTIONS: Record<string, Edit["action"]> = {
  "Add File": "written",
  "Delete File": "deleted",
  "Move to": "renamed",
};
/** Texts that differ in more lines than this are shown one after the other, since a diff would take too long. */
const MAX_DIFFERENCES = 400;

export function editingOf(tool: string, text: string, fields: Fields | undefined): Editing {
  const name = tool.split(/__|\./).at(-1) ?? tool;
  if (fields && EDITORS.test(name)) return editorCall(fields);
  const texts = fields ? Object.entries(fields) : [["", text] as const];
  for (const [key, value] of name === "apply_patch" || SHELLS.test(name) ? texts : []) {
    const patch = [value].flat().join(" ");
    const isApplied = name === "apply_patch" || /(^|[\s;&|])apply_patch\s+(<<|['"]?\*\*\*)/.test(patch);
    if (!isApplied || !patch.includes("*** Begin Patch")) continue;
    const { edits, runs } = parsePatch(patch);
    return { edits, diffs: new Map([[key, [runs]]]) };
  }
  return { edits: [], diffs: new Map() };
}

export function linesOf(edits: readonly Edit[], style: Run["style"]): number {
  return edits
    .flatMap(({ runs }) => runs)
    .reduce((sum, run) => sum + (run.style === style ? lineCount(run.text) : 0), 0);
}

/** Codex reports a patch that did not apply in the text of a result that it calls a success. */
export function reportsFailure(result: string): boolean {
  return /^(apply_patch verification failed|(Exit code: |\{"output":.*"exit_code":)[1-9])/s.test(result);
}

function textIn(fields: Fields, names: readonly string[]): { name: string; text: string } | undefined {
  for (const name of names) {
    const text = fields[name];
    if (typeof text === "string") return { name, text };
  }
  return undefined;
}

function editorCall(fields: Fields): Editing {
  const diffs: Editing["diffs"] = new Map();
  const path = textIn(fields, PATHS)?.text;
  if (!path || fields.command === "view") return { edits: [], diffs };
  const [before, after, whole] = [OLD_TEXTS, NEW_TEXTS, WHOLE_TEXTS].map((names) => textIn(fields, names));
  const many = Array.isArray(fields.edits) ? fields.edits.map(replacementIn) : [];
  if (before) diffs.set(before.name, after ? [] : [runsOf(before.text, "")]);
  if (after) diffs.set(after.name, [runsOf(before?.text ?? "", after.text)]);
  if (whole) diffs.set(whole.name, [[{ style: "added", text: whole.text }]]);
  const runs = [...diffs.values(), many].flat(2);
  // A list with anything else in it is shown as it is, so that no argument is lost from view.
  if (Array.isArray(fields.edits) && fields.edits.every(isOnlyReplacement)) diffs.set("edits", many);
  const isWritten = whole !== undefined || Object.keys(fields).length === 1;
  return { edits: [{ path, action: isWritten ? "written" : "edited", runs }], diffs };
}

function replacementIn(edit: unknown): Run[] {
  const [before = "", after = ""] = [OLD_TEXTS, NEW_TEXTS].map((names) => textIn(Object(edit), names)?.text);
  return runsOf(before, after);
}

function isOnlyReplacement(edit: unknown): boolean {
  const fields: Fields = Object(edit);
  return Object.keys(fields).length === 2 && [OLD_TEXTS, NEW_TEXTS].every((names) => textIn(fields, names));
}

function runsOf(before: string, after: string): Run[] {
  // Without a final line end, a last line would differ from the same line with others after it.
  const [from = "", to = ""] = [before, after].map((text) => text && `${text}\n`);
  const changes = diffLines(from, to, { maxEditLength: MAX_DIFFERENCES }) ?? [
    { value: from, removed: true, added: false },
    { value: to, removed: false, added: true },
  ];
  return changes
    .filter(({ value }) => value !== "")
    .map(({ value, added, removed }) => ({ style: added ? "added" : removed ? "removed" : "same", text: value }));
}

/** Codex's patch format. The runs hold every line as it was written, but for the sign that their style stands for. */
function parsePatch(patch: string): { edits: Edit[]; runs: Run[] } {
  const edits: Edit[] = [];
  const runs: Run[] = [];
  let current: Edit | undefined;
  for (const line of patch.replace(/\n$/, "").split("\n")) {
    const [, header, path] = PATCH_HEADER.exec(line) ?? [];
    if (header && path) {
      if (header === "Move to" && current) current.action = "renamed";
      current = { path, action: ACTIONS[header] ?? "edited", runs: [] };
      edits.push(current);
    } else if (line.startsWith("*** End Patch")) current = undefined;
    const sign = current && /^[-+ ]/.exec(line)?.[0];
    const style = sign === "+" ? "added" : sign === "-" ? "removed" : "same";
    const text = `${sign ? line.slice(1) : line}\n`;
    const last = runs.at(-1);
    if (last?.style === style) last.text += text;
    else {
      const run: Run = { style, text };
      runs.push(run);
      current?.runs.push(run);
    }
  }
  return { edits, runs };
}
