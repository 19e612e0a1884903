import type { SearchHit } from "@runledger/runtime";
import type { Command } from "commander";
import { offerNext, pageSize, type ScopeFlags, withIndex, withScope } from "../index-query.ts";
import { positive } from "../options.ts";
import { oneLine, print, printJson, table, warn } from "../output.ts";

type Flags = ScopeFlags & { session?: string; tool?: string; after?: string; limit?: number };

export function addSearch(program: Command): void {
  const command = program
    .command("search")
    .summary("find text in every session")
    .description(
      "Find literal text, in any case, in messages, results and decoded arguments. The newest sessions come first.",
    )
    .argument("<text>", "what to find; put -- before one that starts with a dash")
    .option("--session <id>", "only in this session")
    .option("--tool <name>", "only in the calls of this tool, such as Edit");
  withScope(command, "those that were active")
    .option("--limit <count>", "stop after this many events", positive)
    .option("--after <cursor>", "go on after a page")
    .action((text: string) => find(text, command.optsWithGlobals<Flags>()));
}

function find(text: string, flags: Flags): Promise<void> {
  const { session: id, tool, limit = Infinity } = flags;
  return withIndex(flags, async (ledger, scope, seen) => {
    // A misspelt id must not pass for a session without the text.
    if (id !== undefined) await ledger.session(id, { create: false });
    const hits: SearchHit[] = [];
    for (let { after } = flags; ; ) {
      const page = await ledger.search(text, { ...scope, id, tool, after, limit: pageSize(limit, hits.length) });
      hits.push(...page.hits);
      for (const session of page.unreadable)
        warn(`warning: ${oneLine(session)} may hold the text, but cannot be read.`);
      seen(page.lag);
      after = page.next;
      if (after !== undefined && hits.length < limit) continue;
      const rows = hits.map(({ session, seq, type, excerpt, tool }) => [
        session,
        seq,
        tool === undefined ? type : `call of ${tool}`,
        excerpt,
      ]);
      if (flags.json) await printJson(hits.map(({ tool: _, ...hit }) => hit));
      else
        await print(
          hits.length > 0 ? table([["SESSION", "SEQ", "TYPE", "EXCERPT"], ...rows]) : "No session holds that text.",
        );
      offerNext(after, hits.length);
      return;
    }
  });
}
