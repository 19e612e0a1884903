import { once } from "node:events";
import type { Command } from "commander";
import { pageBytesOption } from "../options.ts";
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
    .addOption(pageBytesOption())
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
          // `beforeExit` fires if the transport has closed by itself, which leaves the event loop empty.
          ...["SIGINT", "SIGTERM", "beforeExit"].map((event) => once(process, event)),
          once(process.stdin, "end"),
        ]);
        await server.close();
      });
    });
}
