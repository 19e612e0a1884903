import type { Deletion } from "@runledger/runtime";
import type { Command } from "commander";
import { UsageError } from "../errors.ts";
import { confirmed, duration } from "../options.ts";
import { counted, number, oneLine, print, printJson } from "../output.ts";
import { type Common, withLedger } from "../store.ts";

interface Flags extends Common {
  dryRun?: boolean;
  olderThan?: number;
  prefix?: string;
  withForks?: boolean;
  withSubagents?: boolean;
}

export function addDelete(program: Command): void {
  program
    .command("delete")
    .summary("delete a session, or all with a prefix or of some age")
    .description(
      "Delete a session with its threads, its projections and its archive, and free its id. The events that a live fork inherits " +
        "stay until the last such fork is deleted.",
    )
    .argument("[id]", "the session")
    .option("--older-than <age>", "in place of an id: every session whose last event is older, such as 90d", duration)
    .option("--prefix <text>", "in place of an id: every session whose id starts with this, or only the old ones")
    .option("--with-forks", "also delete their forks, which are otherwise listed")
    .option("--with-subagents", "also delete their subagents, which are otherwise listed")
    .option("--yes", "do it")
    .option("--dry-run", "change nothing, and list what would be deleted")
    .action(async (id: string | undefined, { olderThan, prefix }: Flags, command: Command) => {
      if (id === undefined ? olderThan === undefined && !prefix : (olderThan ?? prefix) !== undefined)
        throw new UsageError("Give either a session's id, or --older-than, --prefix or both.");
      const { dryRun = false, withForks: forks, withSubagents: subagents, ...flags } = confirmed<Flags>(command);
      const options = { dryRun, forks, subagents };
      const deleted = await withLedger(flags, async (ledger) =>
        id === undefined
          ? ledger.expire({ ...options, olderThanMs: olderThan, prefix })
          : [await ledger.delete(id, options)],
      );
      if (flags.json) return printJson({ dryRun, deleted });
      if (deleted.length === 0)
        return print(olderThan === undefined ? "No session's id starts with that." : "No session is that old.");
      for (const deletion of deleted) await print(describeDeletion(deletion, dryRun));
      for (const { message } of deleted[0]?.remains ?? []) await print(message);
    });
}

function describeDeletion(deletion: Deletion, dryRun: boolean): string[] {
  const { session, events, threads, forks, subagents, left, kept } = deletion;
  const names = (ids: readonly string[]): string => ids.map((id) => oneLine(id)).join(", ");
  const list = (label: string, ids?: readonly string[]): string[] => (ids ? [`  ${label}: ${names(ids)}`] : []);
  const done = `${dryRun ? "Would delete" : "Deleted"} ${oneLine(session)}: ${counted(events, "event")}.`;
  return [
    kept
      ? `${done} Those up to ${number(kept.throughSeq)} are kept until the forks that inherit them are deleted: ${names(kept.forks)}.`
      : done,
    ...list("With its threads", threads),
    ...list("With its forks", forks),
    ...list("With its subagents", subagents),
    ...list("Forks that stay, unless --with-forks is given", left?.forks),
    ...list("Subagents that stay, unless --with-subagents is given", left?.subagents),
  ];
}
