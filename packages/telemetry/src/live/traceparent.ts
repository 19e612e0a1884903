// The active span of a caller in another process, by W3C Trace Context.
import { AsyncLocalStorage } from "node:async_hooks";
import type { IncomingHttpHeaders } from "node:http";
import type { Context } from "@opentelemetry/api";
import type { Api } from "./api.ts";

interface RemoteParent {
  traceId: string;
  spanId: string;
  traceFlags: number;
  state?: string;
}

/** A later version may add fields. */
const TRACEPARENT =
  /^(?!ff)(?:00(?=.{53}$)|(?!00)[\da-f]{2})-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})(?:-|$)/;

/** It is our own, because a server need not have OpenTelemetry, or its context manager, to record a trace id. */
const remote = new AsyncLocalStorage<RemoteParent>();

/** Runs the handling of an HTTP request under its `traceparent`. As the standard says, a malformed one is ignored. */
export function withTraceparent<T>({ traceparent, tracestate }: IncomingHttpHeaders, handle: () => T): T {
  const [, traceId, spanId, flags] = (typeof traceparent === "string" && TRACEPARENT.exec(traceparent)) || [];
  if (!traceId || !spanId || !flags) return handle();
  const state = typeof tracestate === "string" ? tracestate : undefined;
  return remote.run({ traceId, spanId, traceFlags: Number.parseInt(flags, 16), state }, handle);
}

export function remoteParent(): RemoteParent | undefined {
  return remote.getStore();
}

/** The context to start a span in. An instrumented server has an active span of its own below the remote one. */
export function parentContext({ context, trace, createTraceState }: Api): Context {
  const active = context.active();
  const parent = remoteParent();
  if (!parent || trace.getSpanContext(active)?.traceId === parent.traceId) return active;
  const { state, ...ids } = parent;
  return trace.setSpanContext(active, {
    ...ids,
    isRemote: true,
    traceState: state ? createTraceState(state) : undefined,
  });
}
