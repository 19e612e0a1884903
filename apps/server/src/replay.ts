import { randomBytes } from "node:crypto";
import { offlineFetch } from "@runledger/adapters/gateway";
import { LIMITS } from "@runledger/events";
import type { Session } from "@runledger/runtime";
import { Hono } from "hono";
import type { Env } from "./env.ts";
import { responseFor } from "./errors.ts";
import { forward } from "./forward.ts";
import { gateway } from "./gateway.ts";
import { listen, type Server } from "./listen.ts";
import { ownerToken } from "./tokens.ts";

/** A request needs some URL, though without an upstream none is sent. */
const NOWHERE = new URL("http://replay.invalid");

/** A gateway on a free loopback port, at which `replay` takes every model call. Its URL holds a token of its own. */
export async function serveReplay(replay: Session, upstream: URL | undefined): Promise<Server> {
  const secret = randomBytes(24).toString("base64url");
  const access = { tokens: [ownerToken(secret)], maxBodyBytes: LIMITS.textBytes };
  const destination = { open: async () => replay, send: upstream ? forward : offlineFetch };
  const app = new Hono<Env>().all("*", gateway(access, { upstream: upstream ?? NOWHERE }, destination));
  const server = await listen(app.onError(responseFor), "127.0.0.1", 0);
  return { ...server, url: `${server.url}/t/${secret}` };
}
