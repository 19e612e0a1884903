import { firstProblem, formatPath, STOP_EARLY } from "@runledger/events";
import { type Ledger, RunledgerError, type Session, type SessionOptions } from "@runledger/runtime";
import type { Context, Handler } from "hono";
import * as z from "zod";
import { readBody } from "../body.ts";
import type { Env } from "../env.ts";
import { Refusal } from "../errors.ts";
import type { Health } from "../health.ts";
import type { Inspector } from "../inspect/inspector.ts";
import { parseExactly } from "../json.ts";
import type { Metrics } from "../metrics.ts";
import { decodeSessionId } from "../session-id.ts";
import { authenticate, checkReach, checkScopes, type Grant, type Needs, signed, type Token } from "../tokens.ts";
import { whole } from "./schemas.ts";
import type { Subscribers } from "./subscribers.ts";

/** What the routes of one server share. */
export interface Services extends Pick<SessionOptions, "summariser"> {
  ledger: Ledger;
  inspector: Inspector;
  tokens?: readonly Token[];
  maxBodyBytes: number;
  subscribers: Subscribers;
  metrics: Metrics;
  health(): Promise<Health>;
}

/** A request that has passed every check. */
export interface Call<Query, Body> extends Services {
  context: Context<Env>;
  grant: Grant;
  query: Query;
  body: Body;
  /** The id in the path, which is within the grant's reach. Empty where the path has none. */
  id: string;
  /** Opens an existing session within the grant's reach, by default the one in the path. */
  open(id?: string): Promise<Session>;
}

/** One operation. Its schemas check requests, type the handler and make the OpenAPI document. */
export interface Route<
  Query extends z.ZodObject = z.ZodObject,
  Body extends z.ZodType = z.ZodType,
  Reply extends z.ZodType = z.ZodType,
> {
  name: string;
  method: "get" | "post";
  /** `{id}` stands for a session id. */
  path: string;
  summary: string;
  /** `anyone` takes no token. */
  needs: Needs | "anyone";
  query?: Query;
  headers?: z.ZodObject;
  body?: Body;
  /** The body's schema for the OpenAPI document, if `body` leaves some of the checking to the runtime. */
  documentedBody?: z.ZodType;
  reply: Reply;
  /** Where the reply is not JSON. */
  replyType?: string;
  /** Another status that comes with `reply`, and what it means. */
  alsoReplies?: Record<number, string>;
  handle(call: Call<z.infer<Query>, z.infer<Body>>): Promise<z.infer<Reply> | Response>;
}

export function route<Query extends z.ZodObject, Body extends z.ZodType, Reply extends z.ZodType>(
  definition: Route<Query, Body, Reply>,
): Route {
  return definition;
}

const NO_QUERY = z.strictObject({});
const NOBODY: Grant = { scopes: [], prefix: "" };

export function handlerOf(route: Route, services: Services): Handler<Env> {
  const { ledger, tokens, summariser, maxBodyBytes } = services;
  const idAt = route.path.split("/").indexOf("{id}");
  return async (context) => {
    context.set("route", route.name);
    const grant = route.needs === "anyone" ? NOBODY : admit(context, tokens, route.needs);
    const id = idAt < 0 ? "" : decodeSessionId(context.req.path.split("/")[idAt] ?? "");
    if (idAt >= 0) checkReach(grant, id);
    const query = parse("query", route.query ?? NO_QUERY, queryOf(context.req.url));
    const body = route.body && parse("body", route.body, await readJson(context, maxBodyBytes));
    const open = async (name = id): Promise<Session> => {
      checkReach(grant, name);
      return signed(await ledger.session(name, { create: false, summariser }), grant);
    };
    const reply = await route.handle({ ...services, context, grant, query, body, id, open });
    return reply instanceof Response ? reply : Response.json(reply);
  };
}

function admit(context: Context<Env>, tokens: Services["tokens"], needs: Needs): Grant {
  const [, secret] = /^Bearer +(\S+)$/i.exec(context.env.incoming.headers.authorization ?? "") ?? [];
  const grant = authenticate(tokens, secret, "the header Authorization: Bearer TOKEN");
  context.set("actor", grant.name);
  checkScopes(grant, needs);
  return grant;
}

/** A parameter that is given twice becomes a list, which its schema refuses unless it takes one. */
function queryOf(url: string): Record<string, string | string[]> {
  const { searchParams } = new URL(url);
  return Object.fromEntries(
    [...new Set(searchParams.keys())].map((name) => {
      const [first = "", ...more] = searchParams.getAll(name);
      return [name, more.length > 0 ? [first, ...more] : first];
    }),
  );
}

export function parse<T>(what: string, schema: z.ZodType<T>, value: unknown): T {
  const checked = schema.safeParse(value, STOP_EARLY);
  if (checked.success) return checked.data;
  const { path, message } = firstProblem(checked.error.issues);
  throw new RunledgerError("invalid_input", `Invalid ${formatPath(what, path)}: ${message}.`);
}

/** The `{seq}` of the path. */
export function seqIn({ context }: Pick<Call<unknown, unknown>, "context">): number {
  return parse("seq", whole(1), context.req.param("seq"));
}

async function readJson({ env: { incoming } }: Context<Env>, maxBytes: number): Promise<unknown> {
  const bytes = await readBody(incoming, maxBytes);
  if (bytes.length === 0) return {};
  const { "content-type": type = "", "content-encoding": encoding = "identity" } = incoming.headers;
  if (!/^application\/json\s*(;|$)/i.test(type) || encoding !== "identity")
    throw new Refusal("unsupported_media_type", "Send the body uncompressed, with Content-Type: application/json.");
  return parseExactly(bytes);
}
