import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";
import { quote } from "@runledger/events";
import { RunledgerError } from "@runledger/runtime";
import type { MiddlewareHandler } from "hono";
import type { Env } from "./env.ts";
import { Refusal } from "./errors.ts";

const PREFLIGHT = {
  "access-control-allow-methods": "GET, POST",
  "access-control-allow-headers": "authorization, content-type, last-event-id",
  "access-control-max-age": "600",
};

export function isLoopback(host: string): boolean {
  return /^(localhost|::1|\[::1\])$/i.test(host) || (isIP(host) === 4 && host.startsWith("127."));
}

/** An address as it stands in a URL. */
export function bracketed(host: string): string {
  return isIP(host) === 6 ? `[${host}]` : host;
}

/** A web page can rebind a name of its own to this server's address, so only names that are known are served. */
export function hostCheck(boundTo: string, allowed: readonly string[]): (hostname: string) => void {
  const names = new Set([boundTo.toLowerCase()]);
  for (const name of allowed) {
    const url = URL.parse(`http://${bracketed(name)}`);
    if (!url || url.href !== `http://${url.hostname}/` || name.includes("*"))
      throw new RunledgerError("invalid_input", "--allow-host takes one name, such as ledger.example, with no port.");
    names.add(url.hostname);
  }
  const takesAddresses = !isLoopback(boundTo);
  return (hostname) => {
    if (names.has(hostname) || isLoopback(hostname)) return;
    if (takesAddresses && isIP(hostname.replace(/^\[|\]$/g, ""))) return;
    throw new Refusal("forbidden", `The Host ${quote(hostname)} is not served. Allow it with --allow-host.`);
  };
}

/** A browser sends no Origin with a GET from the same origin, or for an image, but it does send Sec-Fetch-Site. */
export function refuseBrowsers(headers: IncomingHttpHeaders): void {
  if (headers.origin === undefined && headers["sec-fetch-site"] === undefined) return;
  throw new Refusal("forbidden", "The gateway takes no requests from web pages.");
}

/** Lets in programs, this server's own pages, and pages of the allowed origins. */
export function originCheck(allowed: readonly string[]): MiddlewareHandler<Env> {
  const origins = new Set(allowed.map(originOf));
  return async ({ req, env: { incoming, outgoing } }, next) => {
    const { origin, host, "sec-fetch-site": site = "none" } = incoming.headers;
    if (origin !== undefined && origins.has(origin)) {
      outgoing.setHeader("access-control-allow-origin", origin);
      return req.method === "OPTIONS" ? new Response(null, { status: 204, headers: PREFLIGHT }) : next();
    }
    // The scheme is not compared, since a proxy in front may have ended TLS.
    const isOwn = origin === undefined || URL.parse(origin)?.host === host?.toLowerCase();
    if (isOwn && (site === "none" || site === "same-origin")) return next();
    throw new Refusal("forbidden", "Pages of other origins are refused. Allow one with --allow-origin.");
  };
}

function originOf(text: string): string {
  const url = URL.parse(text);
  if (url && url.href === `${url.origin}/` && !text.includes("*")) return url.origin;
  throw new RunledgerError("invalid_input", "--allow-origin takes one origin, such as https://app.example.");
}
