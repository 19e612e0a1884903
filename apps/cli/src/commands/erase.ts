import type { Deletion, Erasure } from "@runledger/runtime";
import { type Command, InvalidArgumentError } from "commander";
import { type Common, withLedger } from "../options.ts";
import { counted, number, oneLine, print, printJson, table } from "../output.ts";

interface Flags extends Common {
  yes?: boolean;
  dryRun?: boolean;
  reason?: string;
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

function confirmed(command: Command): Flags {
  const flags = command.optsWithGlobals<Flags>();
  if (!flags.yes && !flags.dryRun)
    command.error("error: This cannot be undone. Add --yes to do it, or --dry-run to see what it would do.");
  return flags;
}

export function addErase(program: Command): void {
  program
    .command("erase")
    .summary("remove one event's payload for good")
    .description(
      "Remove a payload, with the summaries and hashes that were made from it, from every session that holds it. " +
        "The chain still verifies. Later events that quote it are listed, and left for you to judge.",
    )
    .argument("<id>", "the session")
    .argument("<event>", "the event's id or seq")
    .option("--reason <text>", "why; this is recorded")
    .option("--yes", "do it")
    .option("--dry-run", "change nothing, and show what it would reach")
    .action(async (id: string, event: string, _: unknown, command: Command) => {
      const { reason, dryRun, ...flags } = confirmed(command);
      const ref = /^\d{1,15}$/.test(event) ? Number(event) : event;
      const erasure = await withLedger(flags, (ledger) => ledger.erase(id, ref, { reason, dryRun }));
      await (flags.json ? printJson(erasure) : print(...describeErasure(erasure, dryRun)));
    });
}

function describeErasure({ event, sessions, quotedBy }: Erasure, dryRun = false): string[] {
  const derived = dryRun ? "summaries and prunes, and the requests that held it," : "summaries, prunes and requests";
  const quotes = quotedBy.map(({ session, seq, id, type }) => [" ", session, seq, id, type]);
  return [
    `${dryRun ? "Would erase" : "Erased"} event ${event.seq} (${event.type}), with the ${derived} in:`,
    ...table(sessions.map((each) => [" ", each.session, counted(each.derived.length, "derived payload")])),
    quotes.length === 0
      ? "No later event was found to quote it."
      : "These events quote it or are copies of it, and are not erased:",
    ...table(quotes),
  ];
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
        command.error("error: Give either a session's id, or --older-than with or without --prefix.");
      const { dryRun = false, ...flags } = confirmed(command);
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
