import { userInfo } from "node:os";
import type { CallRef, OpenCall, Settlement } from "@runledger/runtime";
import { type Command, InvalidArgumentError, Option } from "commander";
import { oneLine, print, printJson, table } from "../output.ts";
import { type Common, withSession } from "../store.ts";

const CALL = "the call, as `calls` lists it";

const ACTOR = "who you are, for the ledger (default: your user name)";

/** A container's user may have no name. */
function userName(): string | undefined {
  try {
    return userInfo().username || undefined;
  } catch {
    return undefined;
  }
}

function callRef(text: string): CallRef {
  const [, eventId, index] = /^(\w{26})-(\d{1,6})$/.exec(text) ?? [];
  if (eventId === undefined) throw new InvalidArgumentError("It must be an event id, a hyphen and an index.");
  return { eventId, index: Number(index) };
}

export function addCalls(program: Command): void {
  program
    .command("calls")
    .summary("list the tool calls that have no settled outcome")
    .description("List the tool calls that have not started, await approval, or may have run with no known outcome.")
    .argument("<id>", "the session")
    .action(async (id: string, _: unknown, command: Command) => {
      const common = command.optsWithGlobals<Common>();
      const calls = await withSession(common, id, (session) => session.openCalls());
      if (common.json) return printJson(calls);
      return print(
        calls.length === 0
          ? "No call is open."
          : table([["CALL", "SEQ", "STATE", "TOOL", "INPUT"], ...calls.map(rowOf)]),
      );
    });
}

export function addSettle(program: Command): void {
  program
    .command("settle")
    .summary("record what really came of an open call")
    .description("Record what really came of an open call, once you have found out. Nothing is run.")
    .argument("<id>", "the session")
    .argument("<call>", CALL, callRef)
    .addOption(
      new Option("--outcome <outcome>", "what happened").choices(["ok", "error", "not-run"]).makeOptionMandatory(),
    )
    .option("--content <text>", "what to tell the model, as an operator's words")
    .option("--actor <name>", ACTOR)
    .action(async (id: string, call: CallRef, _: unknown, command: Command) => {
      const {
        outcome,
        content,
        actor = userName(),
        ...common
      } = command.optsWithGlobals<Common & Pick<Settlement, "outcome" | "actor"> & { content?: string }>();
      const receipt = await withSession(common, id, (session) => session.settle(call, { outcome, content, actor }));
      await (common.json ? printJson(receipt) : print(`Settled as ${outcome}, at seq ${receipt.seq}.`));
    });
}

export function addApprove(program: Command): void {
  program
    .command("approve")
    .summary("allow or deny a call that awaits approval")
    .description(
      "Allow or deny a call that awaits approval. Nothing is run: the agent finds the decision in the ledger.",
    )
    .argument("<id>", "the session")
    .argument("<call>", CALL, callRef)
    .option("--deny", "deny it")
    .option("--reason <text>", "why; the model is told the reason for a denial")
    .option("--actor <name>", ACTOR)
    .action(async (id: string, call: CallRef, _: unknown, command: Command) => {
      const {
        deny,
        reason,
        actor = userName(),
        ...common
      } = command.optsWithGlobals<Common & { deny?: boolean; reason?: string; actor?: string }>();
      const receipt = await withSession(common, id, (session) =>
        session.resolveApproval(call, { approved: !deny, reason, actor }),
      );
      await (common.json ? printJson(receipt) : print(`${deny ? "Denied" : "Approved"}, at seq ${receipt.seq}.`));
    });
}

function rowOf({ eventId, index, seq, state, foreign, name, input }: OpenCall): (string | number)[] {
  return [
    `${eventId}-${index}`,
    seq,
    foreign ? `${state}, not ours to run` : state,
    name,
    oneLine(JSON.stringify(input) ?? "", 60),
  ];
}
