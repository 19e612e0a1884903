import type { Command } from "commander";
import { counted, oneLine, print, printJson } from "../output.ts";
import { type Common, withLedger } from "../store.ts";

export function addBackup(program: Command): void {
  program
    .command("backup")
    .summary("copy a SQLite ledger while writers go on")
    .description(
      "Copy the ledger as of one moment into a folder, which then opens as a store. Projections are left out, since " +
        "they are rebuilt. PostgreSQL and EventStoreDB are backed up with their own tools.",
    )
    .argument("<folder>", "where the copy goes; it must not hold a store")
    .action(async (folder: string, _: unknown, command: Command) => {
      const flags = command.optsWithGlobals<Common>();
      const backup = await withLedger(flags, (ledger) => ledger.backup(folder));
      await (flags.json
        ? printJson(backup)
        : print(`Wrote ${oneLine(backup.path)}: ${counted(backup.bytes, "byte")}.`));
    });
}
