import { costText, sumOf } from "@runledger/conversation/money";
import type { UsageRow } from "@runledger/runtime";
import type { Command } from "commander";
import { type ScopeFlags, withIndex, withScope } from "../index-query.ts";
import { counted, print, printJson, table } from "../output.ts";

type Flags = ScopeFlags & { by: string; model?: string };

export function addUsage(program: Command): void {
  const command = program
    .command("usage")
    .summary("sum requests, tokens and cost across sessions")
    .description(
      "Sum the recorded requests, with their cost in US dollars at list prices. What a fork inherits, or a caller " +
        "sends again, counts once. Days are in UTC.",
    )
    .option("--by <key>", "session, day, model, prefix, tool or metadata.KEY", "day")
    .option("--model <name>", "only the requests to this model");
  withScope(command, "the requests").action(() => report(command.optsWithGlobals<Flags>()));
}

function report(flags: Flags): Promise<void> {
  const { by, model } = flags;
  return withIndex(flags, async (ledger, scope, seen) => {
    const { rows, lag } = await ledger.usage({ ...scope, by, model });
    if (flags.json) await printJson(rows);
    else if (rows.length === 0) await print("No request is recorded for that.");
    // A request that called two tools is in both rows, so the total cannot be taken from them.
    else
      await print(
        describe(by, rows, by === "tool" ? (await ledger.usage({ ...scope, by: "model", model })).rows : rows),
      );
    seen(lag);
  });
}

function describe(by: string, rows: readonly UsageRow[], parts: readonly UsageRow[]): string[] {
  const total = { key: "Total", ...sumOf(parts) };
  const cells = [...rows, ...(rows.length > 1 ? [total] : [])].map((row) => [
    row.key ?? "(none)",
    ...[row.requests, row.inputTokens, row.cacheReadTokens, row.cacheWriteTokens, row.outputTokens],
    costText(row),
  ]);
  const lines = table([
    [by.toUpperCase(), "REQUESTS", "INPUT", "CACHE READ", "CACHE WRITE", "OUTPUT", "COST"],
    ...cells,
  ]);
  if (!total.withoutUsage) return lines;
  return [...lines, "", `No usage is recorded for ${counted(total.withoutUsage, "request")}, whose cost is left out.`];
}
