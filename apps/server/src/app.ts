import { withTraceparent } from "@runledger/telemetry";
import { type Context, Hono } from "hono";
import { addApi } from "./api/index.ts";
import type { Services } from "./api/route.ts";
import { API, type Env, ROOT } from "./env.ts";
import { logFields, Refusal, responseFor } from "./errors.ts";
import { type GatewayOptions, gateway, ledgerDestination } from "./gateway.ts";
import { hostCheck, originCheck } from "./guard.ts";
import { addInspector } from "./inspector.ts";
import type { LogEntry } from "./log.ts";
import { withoutTokens } from "./tokens.ts";

export interface AppOptions extends Partial<GatewayOptions> {
  host: string;
  /** Names that a request's Host may have, besides loopback and `host`. */
  allowHosts?: readonly string[];
  /** Origins whose pages may call the API. */
  allowOrigins?: readonly string[];
  /** Where the built inspector is. The default is the package's own. */
  inspectorFolder?: string;
  log(entry: LogEntry): void;
}

export function createApp(services: Services, options: AppOptions): Hono<Env> {
  const { host, allowHosts = [], allowOrigins = [], log, upstream, window, policy, history, retry } = options;
  const checkHost = hostCheck(host, allowHosts);
  // Routes match the path as it was sent. Decoded, a session id could pass for part of it.
  const app = new Hono<Env>({ getPath: (request) => new URL(request.url).pathname });

  app.use(async (context, next) => {
    const startedMs = performance.now();
    try {
      checkHost(new URL(context.req.url).hostname);
      await withTraceparent(context.env.incoming.headers, next);
    } catch (error) {
      context.set("failure", error);
      context.res = responseFor(error);
    }
    const path = withoutTokens(context.req.path, services.tokens);
    const entry = (): ReturnType<typeof entryOf> => entryOf(context, path, performance.now() - startedMs);
    services.metrics.request(entry());
    const ended = context.get("ended");
    if (ended) void ended.then(() => log(entry()));
    else log(entry());
  });

  // The inspector's files are served before the origin check, because a link from any site may lead to them.
  addInspector(app, options.inspectorFolder);

  app.use(`${ROOT}/*`, (context, next) => {
    context.env.outgoing.setHeader("cache-control", "no-store").setHeader("x-content-type-options", "nosniff");
    return next();
  });
  app.use(`${ROOT}/*`, originCheck(allowOrigins));
  addApi(app, services);
  app.all(`${ROOT}/*`, () => {
    throw new Refusal(
      "not_found",
      `There is no such route; ${ROOT}/openapi.json lists them. A session id is one percent-encoded segment, and cannot be "." or "..".`,
    );
  });

  const toProvider = upstream && { upstream, window, policy, history, retry };
  if (toProvider) app.all("*", gateway(services, toProvider, ledgerDestination(services, toProvider)));
  app.notFound(() => {
    throw new Refusal("not_found", `The API is under ${API}. The gateway runs only with --upstream.`);
  });
  return app.onError(responseFor);
}

function entryOf(
  context: Context<Env>,
  path: string,
  durationMs: number,
): LogEntry & { route: string; status: number; durationMs: number } {
  const { status } = context.res;
  const failure = context.error ?? context.get("failure");
  return {
    level: status >= 500 || (status < 400 && failure) ? "error" : "info",
    event: "request",
    route: context.get("route") ?? "other",
    method: context.req.method,
    path,
    status,
    durationMs: Math.round(durationMs * 10) / 10,
    actor: context.get("actor"),
    ...(failure !== undefined && logFields(failure)),
  };
}
