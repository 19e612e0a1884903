import type { Action, Dialect, Fit, Policy, Session } from "@runledger/runtime";
import type { Command } from "commander";
import { dialectOption, policyOption, positive } from "../options.ts";
import { counted, number, print, printJson } from "../output.ts";
import { type Common, withSession } from "../store.ts";
import { type SummariserFlags, summariserOf, withSummariserOptions } from "../summariser.ts";

interface Flags extends Common, SummariserFlags {
  to?: Dialect;
}

export function addFit(program: Command): void {
  withSummariserOptions(program.command("fit"), "native", "focus")
    .summary("make the context fit a window")
    .description(
      "Bound oversized results, prune stale ones and write a checkpoint, as far as it takes for the context to fit.",
    )
    .argument("<id>", "the session")
    .option("--window <tokens>", "the model's window, which the session then keeps (default: its own)", positive)
    .addOption(policyOption("the policy, which the session then keeps"))
    .addOption(dialectOption("the provider whose limits apply (default: the last one used)"))
    .option("--model <name>", "the model to fit for, this once")
    .action(async (id: string, _: unknown, command: Command) => {
      const { window, policy, model, to, focus, ...flags } = command.optsWithGlobals<
        Flags & { window?: number; policy?: Policy; model?: string }
      >();
      const run = async (session: Session): Promise<Fit> => {
        const fit = await session.fit({ dialect: to, params: { model }, window, policy, focus, lastCall: true });
        // The session takes the window and the policy only once it is known to fit.
        await session.configure({ window, policy });
        return fit;
      };
      const fit = await withSession(flags, id, run, { summariser: await summariserOf({ ...flags, focus }) });
      if (flags.json) return printJson(fit);
      if (fit.actions.length === 0)
        return print(`The context fits as it is, at about ${counted(fit.tokensAfter, "token")}.`);
      return print(fit.actions.map(describe), `The context fits: ${change(fit)}.`);
    });
}

export function addCompact(program: Command): void {
  withSummariserOptions(program.command("compact"), "native", "focus")
    .summary("write a checkpoint now")
    .description(
      "Fold the start of the context into a checkpoint, whatever the pressure. The events stay in the ledger.",
    )
    .argument("<id>", "the session")
    .option("--dry-run", "show what it would cover, calling no model and recording nothing")
    .addOption(dialectOption("the provider that the session goes on with (default: the last one used)"))
    .action(async (id: string, _: unknown, command: Command) => {
      const { dryRun, to, focus, ...flags } = command.optsWithGlobals<Flags & { dryRun?: boolean }>();
      const summariser = await summariserOf({ ...flags, focus });
      const checkpoint = await withSession(flags, id, (session) => session.compact({ dryRun, dialect: to, focus }), {
        summariser,
      });
      if (flags.json) return printJson(checkpoint);
      const what = dryRun ? "A checkpoint would cover" : `Checkpoint ${checkpoint.id} (${checkpoint.method}) covers`;
      return print(`${what} the events up to seq ${checkpoint.throughSeq}: ${change(checkpoint)}.`);
    });
}

function change({ tokensBefore = 0, tokensAfter = 0 }: { tokensBefore?: number; tokensAfter?: number }): string {
  return `${number(tokensBefore)} → ${counted(tokensAfter, "token")}`;
}

function why({ reason }: Action): string {
  return reason === "price" ? " to lower the cost" : "";
}

function describe(action: Action): string {
  switch (action.type) {
    case "bound":
      return `Cut ${counted(action.items, "oversized result")} to a head, a tail and a ref: ${change(action)}.`;
    case "retire-media":
      return `Archived the media of ${counted(action.items, "message")}: ${change(action)}.`;
    case "prune":
      return `Archived ${counted(action.items, "stale result")}${why(action)}: ${change(action)}.`;
    case "compact":
      return `Wrote a ${action.method} checkpoint through seq ${action.throughSeq}${why(action)}: ${change(action)}.`;
  }
}
