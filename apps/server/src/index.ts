import { once } from "node:events";
import { createServer } from "node:http";
import { getRequestListener, type HttpBindings } from "@hono/node-server";
import { messageOf } from "@runledger/events";
import { type Ledger, RunledgerError } from "@runledger/runtime";
import { Hono } from "hono";
import { responseFor } from "./errors.ts";
import { type GatewayOptions, gateway } from "./gateway.ts";
import { refuseBrowsers } from "./guard.ts";

export { isLoopback } from "./guard.ts";

export interface ServeOptions extends GatewayOptions {
  host: string;
  /** With 0, any free port. */
  port: number;
  /** Gets a line for each request. It holds no header, query or body, since any of those can hold a key. */
  log(line: string): void;
}

export interface Server {
  url: string;
  /** Stops taking requests, and gives those under way a moment to end. */
  close(): Promise<void>;
}

const GRACE_MS = 10_000;

export async function serve(ledger: Ledger, { host, port, log, ...options }: ServeOptions): Promise<Server> {
  const app = new Hono<{ Bindings: HttpBindings }>()
    .use(async (context, next) => {
      await next();
      log(`${context.req.method} ${new URL(context.req.url).pathname} ${context.res.status}`);
    })
    .use(refuseBrowsers(host))
    .all("*", gateway(ledger, options))
    .onError((error) => {
      if (!(error instanceof RunledgerError)) log(`error: ${messageOf(error)}`);
      return responseFor(error);
    });

  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    throw new RunledgerError("invalid_input", `Cannot listen on ${host}, port ${port}: ${messageOf(error)}.`, {
      cause: error,
    });
  });
  const address = server.address();
  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${typeof address === "object" && address ? address.port : port}`,
    async close() {
      const timer = setTimeout(() => server.closeAllConnections(), GRACE_MS);
      await once(server.close(), "close");
      clearTimeout(timer);
    },
  };
}
