import type { MiddlewareHandler } from "hono";
import { errorResponse } from "./errors.ts";

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}

/** Keeps web pages out: they can reach a loopback port directly, or through a name that they rebind to it. */
export function refuseBrowsers(boundTo: string): MiddlewareHandler {
  return async ({ req }, next) => {
    if (req.header("origin") !== undefined)
      return errorResponse(403, "forbidden", "The gateway takes no requests from web pages.");
    if (isLoopback(boundTo) && !isLoopback(new URL(req.url).hostname)) {
      return errorResponse(403, "forbidden", "The gateway is bound to loopback, and takes only a loopback Host.");
    }
    return next();
  };
}
