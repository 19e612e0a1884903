import type { Hono } from "hono";
import * as z from "zod";
import { type Env, ROOT } from "../env.ts";
import { Refusal } from "../errors.ts";
import { AUDIT_ROUTES } from "./audit.ts";
import { CONTEXT_ROUTES } from "./context.ts";
import { CONVERSATION_ROUTES } from "./conversation.ts";
import { DIFF_ROUTES } from "./diff.ts";
import { EVENT_ROUTES } from "./events.ts";
import { INSPECT_ROUTES } from "./inspect.ts";
import { documentOf } from "./openapi.ts";
import { QUERY_ROUTES } from "./queries.ts";
import { handlerOf, type Route, route, type Services } from "./route.ts";
import { providerBody } from "./schemas.ts";
import { SESSION_ROUTES } from "./sessions.ts";

const health = route({
  name: "health",
  method: "get",
  path: `${ROOT}/health`,
  summary: "Whether the store answers. It is degraded while projections fail or a session is parked",
  needs: "anyone",
  reply: z.object({ status: z.enum(["ok", "degraded", "down"]) }),
  alsoReplies: { 503: "The ledger does not answer." },
  async handle({ health }) {
    const status = await health();
    return Response.json({ status }, { status: status === "down" ? 503 : 200 });
  },
});

const metrics = route({
  name: "metrics",
  method: "get",
  path: `${ROOT}/metrics`,
  summary: "Prometheus metrics, for a token that reaches every session",
  needs: [["audit"]],
  reply: z.string(),
  replyType: "text/plain",
  async handle({ grant, metrics }) {
    if (grant.prefix === "") return metrics.scrape();
    throw new Refusal("forbidden", "Metrics cover every session, so they take a token without a prefix.");
  },
});

let document: object | undefined;

const openapi = route({
  name: "openapi",
  method: "get",
  path: `${ROOT}/openapi.json`,
  summary: "This document",
  needs: "anyone",
  reply: providerBody,
  async handle() {
    document ??= documentOf(ROUTES);
    return document;
  },
});

const ROUTES: Route[] = [
  ...SESSION_ROUTES,
  ...QUERY_ROUTES,
  ...EVENT_ROUTES,
  ...CONTEXT_ROUTES,
  ...AUDIT_ROUTES,
  ...INSPECT_ROUTES,
  ...CONVERSATION_ROUTES,
  ...DIFF_ROUTES,
  health,
  metrics,
  openapi,
];

export function addApi(app: Hono<Env>, services: Services): void {
  for (const [path, routes] of byPath()) {
    const pattern = path.replace(/\{(\w+)\}/g, ":$1");
    for (const each of routes) app.on(each.method, pattern, handlerOf(each, services));
    const allow = routes.map(({ method }) => method.toUpperCase()).join(", ");
    app.all(pattern, () => {
      throw new Refusal("method_not_allowed", `This path takes ${allow}.`, { allow });
    });
  }
}

function byPath(): Map<string, Route[]> {
  return new Map(ROUTES.map(({ path }) => [path, ROUTES.filter((each) => each.path === path)]));
}
