import type { Dialect, Status } from "@runledger/runtime";
import type { Command } from "commander";
import { describeCost } from "../cost.ts";
import { dialectOption } from "../options.ts";
import { counted, number, print, printJson, table } from "../output.ts";
import { type Common, withSession } from "../store.ts";

export function addStatus(program: Command): void {
  program
    .command("status")
    .summary("show how full the context is, and the cost and saving")
    .description(
      "Show how full a session's context is, what fills it, what the session has cost, and an estimate of the saving. It records nothing.",
    )
    .argument("<id>", "the session")
    .addOption(dialectOption("the provider to measure for (default: the last one used)"))
    .option("--model <name>", "the model to measure for")
    .action(async (id: string, _: unknown, command: Command) => {
      const { to, model, ...common } = command.optsWithGlobals<Common & { to?: Dialect; model?: string }>();
      const status = await withSession(common, id, (session) => session.status({ dialect: to, params: { model } }));
      await (common.json ? printJson(status) : print(describe(status)));
    });
}

function describe(status: Status): string[] {
  const { breakdown, largest, tokens, window } = status;
  const source = status.tokenSource === "provider" ? "the provider's count plus what came since" : "estimated";
  const parts = [
    ["system prompt", breakdown.system],
    ["tool schemas", breakdown.tools],
    ["summary", breakdown.summary],
    ["pins and current request", breakdown.pins],
    ["tail", breakdown.tail],
  ];
  const items = largest.map((item) => [
    `#${item.seq}`,
    `${item.role} ${item.name ?? ""}`,
    item.tokens,
    item.pinned ? "pinned" : "",
  ]);
  const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`);
  return [
    `Session      ${status.session}, at seq ${status.seq}`,
    `Window       ${counted(window, "token")} (${status.windowSource}), ${number(status.usableTokens)} usable`,
    `Context      ${counted(tokens, "token")} (${source}), ${Math.round((tokens / window) * 100)}% of the window`,
    ...indented(table(parts)),
    `Request      ${counted(status.requestBytes, "byte")} as ${status.dialect}, ${counted(status.images, "image")}`,
    `Compactions  ${status.compactions}${status.checkpoint ? `, with ${status.checkpoint} in force` : ""}`,
    ...(status.openCalls > 0 ? [`Open calls   ${status.openCalls}, which \`calls\` lists`] : []),
    ...(items.length > 0 ? ["Largest", ...indented(table(items))] : []),
    ...(status.suspectedTruncation
      ? ["The provider counted far fewer tokens than were sent: it may have cut the prompt."]
      : []),
    ...describeCost(status.cost),
  ];
}
