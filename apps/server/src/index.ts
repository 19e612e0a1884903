import { once } from "node:events";
import { createServer } from "node:http";
import { getRequestListener, RequestError } from "@hono/node-server";
import { checkAdapterOptions } from "@runledger/adapters/gateway";
import { checkSettings } from "@runledger/engine";
import { LIMITS, messageOf, quote } from "@runledger/events";
import { type Ledger, RunledgerError } from "@runledger/runtime";
import type { Services } from "./api/route.ts";
import { type SubscriberOptions, Subscribers } from "./api/subscribers.ts";
import { type AppOptions, createApp } from "./app.ts";
import { MAX_HEADER_BYTES } from "./body.ts";
import { responseFor } from "./errors.ts";
import { bracketed, hostCheck, isLoopback, originCheck } from "./guard.ts";
import { type Health, healthOf, probesOf } from "./health.ts";
import { Inspector } from "./inspect/inspector.ts";
import { Metrics } from "./metrics.ts";

export { type OwnToken, ownToken } from "./own-token.ts";
export { loadTokens, ownerToken } from "./tokens.ts";

export interface ServeOptions
  extends AppOptions,
    SubscriberOptions,
    Partial<Pick<Services, "tokens" | "maxBodyBytes" | "summariser">> {
  /** With 0, any free port. */
  port: number;
}

export interface Server {
  url: string;
  /** Stops taking requests, ends the event streams, and gives other requests a moment to end. */
  close(): Promise<void>;
}

const GRACE_MS = 10_000;
const IDLE_SWEEP_MS = 50;

/** Refuses what `serve` would, with no store. An address that others can reach is refused without a token file. */
export function checkOptions(options: ServeOptions): void {
  const { host, tokens, allowHosts = [], allowOrigins = [], window, policy, history, retry } = options;
  checkAdapterOptions("the gateway", { history, retry });
  hostCheck(host, allowHosts);
  originCheck(allowOrigins);
  checkSettings({ window, policy });
  if (isLoopback(host) || tokens?.length) return;
  throw new RunledgerError(
    "invalid_input",
    `Other machines can reach ${quote(host)}, so their clients need tokens of their own. Give --tokens FILE, or listen on 127.0.0.1.`,
  );
}

/** The answer to a request that never reached the app. */
function unrouted(error: unknown): Response {
  if (!(error instanceof RequestError)) return responseFor(error);
  const message = 'The Host or the path is not valid. A session id in a path cannot be "." or "..".';
  return responseFor(new RunledgerError("invalid_input", message));
}

/** Serves the HTTP API, and with an `upstream` the gateway too. */
export async function serve(ledger: Ledger, options: ServeOptions): Promise<Server> {
  checkOptions(options);
  const { host, port, tokens, summariser, maxBodyBytes = LIMITS.textBytes, log } = options;
  const subscribers = new Subscribers(options);
  const probes = probesOf(ledger, log);
  const metrics = new Metrics(probes, subscribers);
  const health = (): Promise<Health> => healthOf(probes);
  const inspector = new Inspector(ledger.engine);
  const app = createApp({ ledger, inspector, tokens, summariser, maxBodyBytes, subscribers, metrics, health }, options);

  const server = createServer(
    { maxHeaderSize: MAX_HEADER_BYTES },
    getRequestListener(app.fetch, { overrideGlobalObjects: false, errorHandler: unrouted }),
  );
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    throw new RunledgerError("invalid_input", `Cannot listen on ${host}, port ${port}: ${messageOf(error)}.`, {
      cause: error,
    });
  });
  const stopCounting = metrics.countAppends();
  const address = server.address();
  return {
    url: `http://${bracketed(host)}:${typeof address === "object" && address ? address.port : port}`,
    async close() {
      subscribers.close();
      const deadline = setTimeout(() => server.closeAllConnections(), GRACE_MS);
      // A connection that was busy at first would otherwise be kept alive after its reply.
      const sweep = setInterval(() => server.closeIdleConnections(), IDLE_SWEEP_MS);
      await once(server.close(), "close");
      clearTimeout(deadline);
      clearInterval(sweep);
      stopCounting();
    },
  };
}
