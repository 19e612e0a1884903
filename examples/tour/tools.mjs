// Real tools over this repository's files.
import { readdir, readFile } from "node:fs/promises";
import { join, relative, resolve, sep } from "node:path";

const ROOT = resolve(import.meta.dirname, "../..");

const pathParameter = { type: "object", properties: { path: { type: "string" } }, required: ["path"] };

export const tools = [
  { name: "list_files", description: "Lists the files below a folder of the repository.", parameters: pathParameter },
  { name: "read_file", description: "Reads a file of the repository.", parameters: pathParameter },
];

export async function run(name, { path }) {
  const target = resolve(ROOT, path);
  if (relative(ROOT, target).startsWith("..")) throw new Error(`${path} is outside the repository.`);
  if (name === "read_file") return readFile(target, "utf8");
  const entries = await readdir(target, { recursive: true, withFileTypes: true });
  const paths = entries
    .filter((entry) => entry.isFile())
    .map((entry) => relative(ROOT, join(entry.parentPath, entry.name)));
  return paths.sort().join("\n").replaceAll(sep, "/");
}
