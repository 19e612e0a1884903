import { createRequire } from "node:module";
import type * as OpenTelemetry from "@opentelemetry/api";

export type Api = typeof OpenTelemetry;

/** Every copy of the API keeps what is registered under this key. */
const REGISTRY = Symbol.for("opentelemetry.js.api.1");

let loaded: Api | null | undefined;

/** The process's tracer provider, if it has one. Asking loads nothing, so a process that has none pays nothing. */
export function registeredProvider(): unknown {
  return Reflect.get(globalThis, REGISTRY)?.trace;
}

/** The optional peer, if it is installed and can use that provider. It cannot if an older copy has registered it. */
export function apiFor(provider: unknown): Api | undefined {
  try {
    if (loaded === undefined) loaded = createRequire(import.meta.url)("@opentelemetry/api") as Api;
  } catch {
    loaded = null;
  }
  return loaded && loaded.trace.getTracerProvider() === provider ? loaded : undefined;
}
