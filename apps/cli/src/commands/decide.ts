import type { Command } from "commander";
import { type Common, withSession } from "../options.ts";
import { commandLine, print, printJson } from "../output.ts";

const MESSAGE = "the message or tool result, by seq, event id or archive ref";

const DECISIONS = [
  { verb: "pin", done: "Pinned", does: "keep a message verbatim through prunes and checkpoints", event: MESSAGE },
  { verb: "exclude", done: "Excluded", does: "hide a message from the model and from Read", event: MESSAGE },
  {
    verb: "rewind",
    done: "Rewound to",
    does: "take later messages out of the conversation",
    event: "the last event to keep, by seq or id",
  },
  {
    verb: "undo",
    done: "Undid",
    does: "undo a pin, exclusion, rewind, prune or checkpoint",
    event: "the event that recorded it, by seq or id",
  },
] as const;

export function addDecisions(program: Command): void {
  for (const { verb, done, does, event } of DECISIONS) {
    program
      .command(verb)
      .description(does)
      .argument("<id>", "the session")
      .argument("<event>", event)
      .option("--reason <text>", "why, for whoever reads the ledger")
      .action(async (id: string, target: string, _: unknown, command: Command) => {
        const { reason, ...common } = command.optsWithGlobals<Common & { reason?: string }>();
        const ref = /^\d{1,15}$/.test(target) ? Number(target) : target;
        const receipt = await withSession(common, id, (session) => session[verb](ref, { reason }));
        const hint = verb === "undo" ? "" : ` To take it back: ${commandLine("undo", [id, String(receipt.seq)])}`;
        await (common.json ? printJson(receipt) : print(`${done} event ${target}.${hint}`));
      });
  }
}
