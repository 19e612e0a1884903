import type { Deletion } from "@runledger/runtime";
import { type Command, InvalidArgumentError } from "commander";
import { UsageError } from "../errors.ts";
import { confirmed } from "../options.ts";
import { counted, number, oneLine, print, printJson } from "../output.ts";
import { type Common, withLedger } from "../store.ts";

interface Flags extends Common {
  dryRun?: boolean;
  olderThan?: number;
  prefix?: string;
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

function duration(text: string): number {
  const [, count, unit = ""] = /^(\d{1,9})([smhdw])$/.exec(text) ?? [];
  const ms = Number(count) * (UNIT_MS[unit] ?? NaN);
  if (Number.isNaN(ms))
    throw new InvalidArgumentError("It must be a number and a unit (s, m, h, d or w), such as 90d.");
  return ms;
}

export function addDelete(program: Command): void {
  program
    .command("delete")
    .summary("delete a session, or all that have been idle for long")
    .description(
      "Delete a session with its projections and its archive, and free its id. The events that a live fork inherits " +
        "stay until the last such fork is deleted.",
    )
    .argument("[id]", "the session")
    .option("--older-than <age>", "in place of an id: every session whose last event is older, such as 90d", duration)
    .option("--prefix <text>", "with --older-than: only sessions whose id starts with this")
    .option("--yes", "do it")
    .option("--dry-run", "change nothing, and list what would be deleted")
    .action(async (id: string | undefined, { olderThan, prefix }: Flags, command: Command) => {
      if ((id === undefined) === (olderThan === undefined) || (id !== undefined && prefix !== undefined))
        throw new UsageError("Give either a session's id, or --older-than with or without --prefix.");
      const { dryRun = false, ...flags } = confirmed<Flags>(command);
      const deleted = await withLedger(flags, async (ledger) =>
        id === undefined
          ? ledger.expire({ olderThanMs: olderThan ?? Infinity, prefix, dryRun })
          : [await ledger.delete(id, { dryRun })],
      );
      if (flags.json) return printJson({ dryRun, deleted });
      if (deleted.length === 0) return print("No session is that old.");
      for (const deletion of deleted) await print(describeDeletion(deletion, dryRun));
    });
}

function describeDeletion({ session, events, kept }: Deletion, dryRun: boolean): string {
  const done = `${dryRun ? "Would delete" : "Deleted"} ${oneLine(session)}: ${counted(events, "event")}.`;
  if (!kept) return done;
  const forks = kept.forks.map((fork) => oneLine(fork)).join(", ");
  return `${done} Those up to ${number(kept.throughSeq)} are kept until the forks that inherit them are deleted: ${forks}.`;
}
