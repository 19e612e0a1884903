import { once } from "node:events";
import type { SyncOptions } from "@runledger/runtime";
import { type Command, InvalidArgumentError, Option } from "commander";
import { type Common, positive, withLedger } from "../options.ts";
import { print, printJson, warn } from "../output.ts";

interface Flags extends Common, Pick<SyncOptions, "history"> {
  upstream: string;
  host: string;
  port: number;
  window?: number;
}

function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) < 65_536) return Number(text);
  throw new InvalidArgumentError("It must be a number from 0 to 65535.");
}

export function addServe(program: Command): void {
  program
    .command("serve")
    .summary("put the ledger between any client and its provider")
    .description(
      "Run a gateway that records a client's requests, keeps them within the window and forwards them. The client " +
        "changes only its base URL, to http://HOST:PORT/s/SESSION. Its key is passed on, and never stored or logged.",
    )
    .requiredOption("--upstream <url>", "the provider, such as https://api.openai.com")
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--port <port>", "the port to listen on, or 0 for any", port, 8787)
    .option("--window <tokens>", "the window of every session (default: its own, else the model's)", positive)
    .addOption(
      new Option("--history <mode>", "what clients send each time").choices(["auto", "full", "new"]).default("auto"),
    )
    .action((_: unknown, command: Command) => run(command.optsWithGlobals<Flags>()));
}

async function run(flags: Flags): Promise<void> {
  const { host, port, window, history } = flags;
  const [{ serve, isLoopback }, { RunledgerError }] = await Promise.all([
    import("@runledger/server"),
    import("@runledger/runtime"),
  ]);
  const upstream = URL.canParse(flags.upstream) ? new URL(flags.upstream) : undefined;
  // The value is not quoted, since it may hold a key.
  if (!upstream || !/^https?:$/.test(upstream.protocol) || upstream.username || upstream.password) {
    throw new RunledgerError(
      "invalid_input",
      "--upstream must be an http or https URL, with no user or password in it.",
    );
  }
  if (!isLoopback(host))
    warn(`warning: Anyone who can reach ${host} can add to any session, and have the model repeat it to them.`);

  const work: Parameters<typeof withLedger>[1] = async (ledger) => {
    const server = await serve(ledger, { upstream, host, port, window, history, log: warn });
    const stopped = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
    await (flags.json
      ? printJson({ url: server.url })
      : print(`Listening on ${server.url}, for ${upstream.origin}. Base URL: ${server.url}/s/SESSION`));
    await stopped;
    await server.close();
  };
  await withLedger(flags, work, true);
}
