import { once } from "node:events";
import type { Ledger, Policy, SyncOptions } from "@runledger/runtime";
import type { OwnToken, ServeOptions } from "@runledger/server";
import { type Command, InvalidArgumentError, Option } from "commander";
import { UsageError } from "../errors.ts";
import { collect, policyOption, positive, upstreamUrl } from "../options.ts";
import { logLine, print, printJson } from "../output.ts";
import { type Common, withLedger } from "../store.ts";
import { type SummariserFlags, summariserOf, withSummariserOptions } from "../summariser.ts";

interface Flags extends Common, SummariserFlags, Pick<SyncOptions, "history"> {
  upstream?: string;
  host: string;
  port: number;
  tokens?: string;
  auth: boolean;
  allowHost?: string[];
  allowOrigin?: string[];
  maxBodyBytes?: number;
  maxSubscribers?: number;
  window?: number;
  policy?: Policy;
  background: boolean;
}

function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) < 65_536) return Number(text);
  throw new InvalidArgumentError("It must be a number from 0 to 65535.");
}

export function addServe(program: Command): void {
  const command = program
    .command("serve")
    .summary("serve the inspector, the HTTP API and a gateway to a provider")
    .description(
      "Serve the inspector at / and the HTTP API under /ledger. With --upstream, also run a gateway that records a client's requests, keeps " +
        "them within the window and forwards them. The client changes only its base URL, to " +
        "http://HOST:PORT/t/TOKEN/s/SESSION. Its key is passed on, and never stored or logged. " +
        "Every request needs a token. By default the server makes one, keeps it in a file that only you can read, and prints links that carry it.",
    )
    .option("--host <address>", "the address to listen on; beyond loopback it takes --tokens", "127.0.0.1")
    .option("--port <port>", "the port to listen on, or 0 for any", port, 8787)
    .option("--tokens <file>", "a JSON file of tokens, in place of the server's own")
    .addOption(
      new Option("--no-auth", "take no token, so every user of this machine can do everything").conflicts("tokens"),
    )
    .option("--allow-host <name>", "a name that clients reach the server by (repeatable)", collect)
    .option("--allow-origin <origin>", "an origin whose pages may call the API (repeatable)", collect)
    .option("--max-body-bytes <bytes>", "the largest request body (default: 200 MiB)", positive)
    .option("--max-subscribers <count>", "the most event streams at once (default: 256)", positive)
    .option("--no-background", "leave storing projections to workers")
    .option("--upstream <url>", "the gateway's provider, such as https://api.openai.com")
    .option(
      "--window <tokens>",
      "the window of the gateway's sessions (default: their own, else the model's)",
      positive,
    )
    .addOption(policyOption("the policy of the gateway's sessions"))
    .addOption(
      new Option("--history <mode>", "what the gateway's clients send each time (default: full)").choices([
        "full",
        "new",
      ]),
    );
  withSummariserOptions(command).action(() => run(command.optsWithGlobals<Flags>()));
}

function upstreamOf({ upstream: text, window, policy, history }: Flags): URL | undefined {
  if (text === undefined) {
    if (window === undefined && policy === undefined && history === undefined) return undefined;
    throw new UsageError("--window, --policy and --history are for the gateway, which takes --upstream.");
  }
  return upstreamUrl(text);
}

/** Prints where the server is. The links carry its own token, if it has one. */
function announce(url: string, own: OwnToken | undefined, { json, auth }: Flags, upstream?: URL): Promise<void> {
  const token = own?.secret;
  // A browser sends the fragment to no server, not even as a referrer.
  const inspector = token ? `${url}/#/?token=${token}` : `${url}/`;
  const gateway = upstream && (token ? `${url}/t/${token}` : url);
  if (json) return printJson({ url, inspector, gateway, token, tokenFile: own?.file });
  const base = auth && !token ? `${url}/t/TOKEN` : gateway;
  return print([
    `API: ${url}/ledger/v1`,
    `Inspector: ${inspector}`,
    ...(upstream ? [`Gateway to ${upstream.origin}: ${base}/s/SESSION`] : []),
    ...(own?.file ? [`The token is kept in ${own.file}`] : []),
  ]);
}

async function run(flags: Flags): Promise<void> {
  const { serve, checkOptions, loadTokens, ownerToken, ownToken } = await import("@runledger/server");
  const options: ServeOptions = {
    ...flags,
    upstream: upstreamOf(flags),
    tokens: flags.tokens === undefined ? undefined : await loadTokens(flags.tokens),
    summariser: await summariserOf(flags),
    allowHosts: flags.allowHost,
    allowOrigins: flags.allowOrigin,
    log: logLine,
  };
  // Options that are refused leave no store behind.
  checkOptions(options);
  const listen = async (ledger: Ledger): Promise<void> => {
    const own = flags.auth && !options.tokens ? await ownToken(flags.store) : undefined;
    if (own && !own.file) {
      const message = "No private file could keep the token, so the next start makes another. Set XDG_STATE_HOME.";
      logLine({ level: "warning", event: "token-not-kept", message });
    }
    const server = await serve(ledger, own ? { ...options, tokens: [ownerToken(own.secret)] } : options);
    const stopped = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
    await announce(server.url, own, flags, options.upstream);
    await stopped;
    await server.close();
  };
  await withLedger(flags, listen, {
    create: true,
    background: flags.background,
    onNotice: (notice) => notice.level === "warning" && logLine({ ...notice, event: "notice" }),
  });
}
