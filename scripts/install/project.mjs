// A newcomer's project, and commands run in it.
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";

export const root = join(import.meta.dirname, "../..");
export const tool = (name, folder = root) => join(folder, "node_modules/.bin", name);
export const manifestOf = (folder, name) =>
  JSON.parse(readFileSync(join(folder, "node_modules", name, "package.json"), "utf8"));

const TIMEOUT_MS = 20 * 60_000;
// `npm run` puts the checkout's programs on the PATH, and a newcomer has none of them.
export const PATH = process.env.PATH.split(delimiter)
  .filter((folder) => !folder.endsWith(join("node_modules", ".bin")))
  .join(delimiter);

/** How a command ended, whether or not it succeeded. */
export function attempt(cwd, command, ...args) {
  const result = spawnSync(command, args, {
    cwd,
    // Under `pnpm run`, npm would inherit pnpm's user agent, and scripts/setup.mjs would take the install for done.
    env: { ...process.env, PATH, npm_config_user_agent: undefined },
    encoding: "utf8",
    timeout: TIMEOUT_MS,
  });
  if (result.error) throw result.error;
  return result;
}

/** The standard output of a command that must succeed. */
export function run(cwd, ...command) {
  const { status, signal, stdout, stderr } = attempt(cwd, ...command);
  if (status !== 0) throw new Error(`${command.join(" ")} ended with ${signal ?? status}:\n${stdout}${stderr}`);
  return stdout;
}

/** A project with a user's own files and no dependencies. */
export function createProject(folder) {
  cpSync(join(import.meta.dirname, "user"), folder, { recursive: true });
  // npm 12 takes no git URL, and runs no install script, that a project has not allowed.
  writeFileSync(join(folder, ".npmrc"), "allow-git=root\n");
  const manifest = { name: "newcomer", private: true, allowScripts: { "better-sqlite3": true } };
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest));
  return folder;
}

/**
 * Stands in for better-sqlite3's install script, which compiles for minutes where it cannot download a binary.
 * The checkout has run that script already, so its binary is copied if the version is the same.
 */
export function borrowSqlite(project) {
  const addon = "node_modules/better-sqlite3/build/Release/better_sqlite3.node";
  const same = manifestOf(project, "better-sqlite3").version === manifestOf(root, "better-sqlite3").version;
  if (same && existsSync(join(root, addon))) cpSync(join(root, addon), join(project, addon));
  else run(project, "npm", "rebuild", "better-sqlite3");
}
