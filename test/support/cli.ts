import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

/** Runs the built command line on a store. */
export function cli(store: string, args: string[], input?: string) {
  const { status, stdout, stderr, error } = spawnSync(process.execPath, [CLI, ...args, "--store", store], {
    input,
    encoding: "utf8",
    maxBuffer: 256 * 1024 * 1024,
  });
  if (error) throw error;
  return { status, stdout, stderr };
}

/** The output of a command that must succeed. */
export function cliText(store: string, ...args: string[]) {
  const { status, stdout, stderr } = cli(store, args);
  if (status !== 0) throw new Error(`runledger ${args.join(" ")} exited ${status}: ${stderr}`);
  return stdout;
}

export const cliJson = (store: string, ...args: string[]) => JSON.parse(cliText(store, ...args, "--json"));
