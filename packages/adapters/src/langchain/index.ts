import type { Session } from "@runledger/runtime";
import { type AgentMiddleware, createMiddleware } from "langchain";
import type { AdapterOptions } from "../core/converse.ts";
import type { LedgerToolOptions } from "../core/guard.ts";
import { wrapModelCall } from "./model.ts";
import { wrapToolCall } from "./tools.ts";

export type { LedgerToolOptions };

/** What `ledgerMiddleware` takes. */
export interface LedgerMiddlewareOptions extends AdapterOptions {
  /** How to run each tool, by its name. */
  tools?: Record<string, LedgerToolOptions>;
}

/**
 * Middleware for `createAgent` that records the run in `session`, fits each request to the window, and runs each tool
 * call at most once. Put it first in the list. Only middleware that replaces the model has to come before it.
 */
export function ledgerMiddleware(session: Session, options: LedgerMiddlewareOptions = {}): AgentMiddleware {
  const tools = new Map(Object.entries(options.tools ?? {}));
  return createMiddleware({
    name: "runledger",
    wrapModelCall: (request, handler) =>
      wrapModelCall(session, options, request, (model) => handler({ ...request, model })),
    wrapToolCall: (request, handler) => wrapToolCall(session, tools.get(request.toolCall.name) ?? {}, request, handler),
  });
}
