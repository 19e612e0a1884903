import type { Command } from "commander";
import { eventName } from "../options.ts";
import { commandLine, print, printJson } from "../output.ts";
import { type Common, storeFlags, withSession } from "../store.ts";

const MESSAGE = "the message or tool result, by seq, event id or archive ref";

const DECISIONS = [
  {
    verb: "pin",
    done: "Pinned",
    summary: "keep a message verbatim through prunes and checkpoints",
    description: "Keep a message verbatim in the context, through prunes and checkpoints.",
    event: MESSAGE,
  },
  {
    verb: "exclude",
    done: "Excluded",
    summary: "hide a message from the model and from Read",
    description: "Hide a message from the model and from Read. It stays in the ledger: `erase` removes it for good.",
    event: MESSAGE,
  },
  {
    verb: "rewind",
    done: "Rewound to",
    summary: "take later messages out of the conversation",
    description: "Take the messages after an event out of the conversation. They stay in the ledger.",
    event: "the last event to keep, by seq or id",
  },
  {
    verb: "undo",
    done: "Undid",
    summary: "undo a pin, exclusion, rewind, prune or checkpoint",
    description: "Undo a pin, exclusion, rewind, prune or checkpoint, by recording an event that reverts it.",
    event: "the event that recorded it, by seq or id",
  },
] as const;

export function addDecisions(program: Command): void {
  for (const { verb, done, summary, description, event } of DECISIONS) {
    program
      .command(verb)
      .summary(summary)
      .description(description)
      .argument("<id>", "the session")
      .argument("<event>", event)
      .option("--reason <text>", "why, for whoever reads the ledger")
      .action(async (id: string, target: string, _: unknown, command: Command) => {
        const { reason, ...common } = command.optsWithGlobals<Common & { reason?: string }>();
        const receipt = await withSession(common, id, (session) => session[verb](eventName(target), { reason }));
        const undo = commandLine("undo", [id, String(receipt.seq)], storeFlags(common));
        const hint = verb === "undo" ? "" : ` To take it back: ${undo}`;
        await (common.json ? printJson(receipt) : print(`${done} event ${target}.${hint}`));
      });
  }
}
