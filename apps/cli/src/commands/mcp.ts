import { once } from "node:events";
import type { Command } from "commander";
import { pageBytes } from "../options.ts";
import { warn } from "../output.ts";
import { type Common, withSession } from "../store.ts";

interface Flags extends Common {
  session: string;
  maxBytes?: number;
}

export function addMcp(program: Command): void {
  program
    .command("mcp")
    .summary("serve the Read tool over MCP")
    .description("Serve one session's Read tool to an MCP client on standard input and output, until the input ends.")
    .requiredOption("--session <id>", "the session")
    .option(
      "--max-bytes <bytes>",
      "the size of a page, from 256 to 65536 (default: from the session's window)",
      pageBytes,
    )
    .action(async (_: unknown, command: Command) => {
      const flags = command.optsWithGlobals<Flags>();
      const [{ serveMcp }, { messageOf }] = await Promise.all([
        import("@runledger/server/mcp"),
        import("@runledger/events"),
      ]);
      await withSession(flags, flags.session, async (session) => {
        const server = serveMcp(session, {
          maxBytes: flags.maxBytes,
          onError: (error) => warn(`error: ${messageOf(error)}`),
        });
        await Promise.race([
          // With nothing left to wait for, the transport has closed for a reason of its own.
          ...["SIGINT", "SIGTERM", "beforeExit"].map((event) => once(process, event)),
          once(process.stdin, "end"),
        ]);
        await server.close();
      });
    });
}
