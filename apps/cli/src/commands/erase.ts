import type { Erasure } from "@runledger/runtime";
import type { Command } from "commander";
import { confirmed, eventName } from "../options.ts";
import { counted, print, printJson, table } from "../output.ts";
import { type Common, withLedger } from "../store.ts";

interface Flags extends Common {
  dryRun?: boolean;
  reason?: string;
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
    .argument("<event>", "the event, by seq or id")
    .option("--reason <text>", "why; this is recorded")
    .option("--yes", "do it")
    .option("--dry-run", "change nothing, and show what it would reach")
    .action(async (id: string, event: string, _: unknown, command: Command) => {
      const { reason, dryRun, ...flags } = confirmed<Flags>(command);
      const erasure = await withLedger(flags, (ledger) => ledger.erase(id, eventName(event), { reason, dryRun }));
      await (flags.json ? printJson(erasure) : print(describeErasure(erasure, dryRun)));
    });
}

function describeErasure({ event, sessions, quotedBy, underWay, remains = [] }: Erasure, dryRun = false): string[] {
  const list = (events: Erasure["quotedBy"]): string[] =>
    table(events.map(({ session, seq, id, type }) => [" ", session, seq, id, type]));
  return [
    `${dryRun ? "Would erase" : "Erased"} event ${event.seq} (${event.type}), with the summaries, prunes and requests in:`,
    ...table(sessions.map((each) => [" ", each.session, counted(each.derived.length, "derived payload")])),
    quotedBy.length === 0
      ? "No later event was found to quote it."
      : "These events quote it or are copies of it, and are not erased:",
    ...list(quotedBy),
    ...(underWay.length > 0 ? ["These have no outcome yet. Check what they bring:", ...list(underWay)] : []),
    ...remains.map(({ message }) => message),
  ];
}
