import type { Command } from "commander";
import { describeDiff } from "../diff.ts";
import { positive } from "../options.ts";
import { counted, print, printJson, warn } from "../output.ts";
import { withProgress } from "../progress.ts";
import { type Common, withLedger } from "../store.ts";

interface Flags extends Common {
  same?: boolean;
  limit?: number;
  exitCode?: boolean;
}

const DEFAULT_ROWS = 40;

export function addDiff(program: Command): void {
  program
    .command("diff")
    .summary("show where two sessions part, and how they differ")
    .description(
      "Show the first place where two sessions or forks say or set something different, and from there their calls " +
        "side by side, their outcomes, tokens and cost. Threads count in the cost, and subagents do not. It records nothing.",
    )
    .argument("<a>", "a session, such as a fork's parent")
    .argument("<b>", "the session to compare with it")
    .option("--same", "also list the calls that are the same")
    .option("--limit <rows>", `the most rows of calls (default: ${DEFAULT_ROWS}, and with --json all)`, positive)
    .option("--exit-code", "exit with 1 unless the sessions are the same")
    .action((a: string, b: string, _: unknown, command: Command) => compare(a, b, command.optsWithGlobals<Flags>()));
}

async function compare(a: string, b: string, flags: Flags): Promise<void> {
  const { json, same, limit = json ? Infinity : DEFAULT_ROWS } = flags;
  const { diffSessions } = await import("@runledger/diff");
  const diff = await withLedger(flags, (ledger) =>
    withProgress((progress) =>
      diffSessions(ledger, a, b, { same, limit, onProgress: (done, total) => progress("Comparing", done, total) }),
    ),
  );
  const damaged = [diff.a, diff.b].filter(({ unreadable }) => unreadable > 0);
  // Set before printing, since a closed pipe ends the process.
  if (damaged.length > 0 || (flags.exitCode && diff.verdict !== "same")) process.exitCode = 1;
  await (json ? printJson(diff) : print(describeDiff(diff, process.stdout.columns)));
  for (const { id, unreadable } of damaged)
    warn(`error: ${counted(unreadable, "event")} of ${id} could not be read. \`runledger verify\` says why.`);
}
