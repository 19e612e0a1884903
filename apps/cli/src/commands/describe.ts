import type { Command } from "commander";
import { UsageError } from "../errors.ts";
import { collect } from "../options.ts";
import { oneLine, print, printJson } from "../output.ts";
import { type Common, withLedger } from "../store.ts";

type Flags = Common & { title?: string; set?: string[]; unset?: string[] };

export function addDescribe(program: Command): void {
  const command = program
    .command("describe")
    .summary("change a session's title or metadata")
    .description("Record a new title, or changes to the metadata, and show both.")
    .argument("<id>", "the session")
    .option("--title <text>", "the new title; an empty one goes back to the first user message")
    .option("--set <key=value>", "give a key of the metadata this text; repeatable", collect)
    .option("--unset <key>", "remove a key of the metadata; repeatable", collect)
    .action((id: string) => describe(id, command.optsWithGlobals<Flags>()));
}

function entryOf(text: string): [string, string] {
  const at = text.indexOf("=");
  if (at < 1) throw new UsageError("--set takes KEY=VALUE, such as tenant=acme.");
  return [text.slice(0, at), text.slice(at + 1)];
}

function describe(id: string, { title, set = [], unset = [], ...common }: Flags): Promise<void> {
  const changes = Object.fromEntries([...set.map(entryOf), ...unset.map((key) => [key, null])]);
  return withLedger(common, async (ledger) => {
    await (await ledger.session(id, { create: false })).describe({ title, metadata: changes });
    const { title: shown, metadata = {} } = (await ledger.findSessions({ id, waitMs: Infinity })).sessions[0] ?? {};
    if (common.json) return printJson({ title: shown, metadata });
    return print(`Title     ${oneLine(shown ?? "none")}`, `Metadata  ${JSON.stringify(metadata)}`);
  });
}
