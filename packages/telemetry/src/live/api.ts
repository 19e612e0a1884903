import { createRequire } from "node:module";
import type * as OpenTelemetry from "@opentelemetry/api";

export type Api = typeof OpenTelemetry;

/** Every copy of the API keeps what is registered under this key. */
const REGISTRY = Symbol.for("opentelemetry.js.api.1");

let loaded: Api | null | undefined;

/** Whether the process has a tracer provider. Asking loads nothing, so one that has none pays nothing. */
export function hasTracerProvider(): boolean {
  return Reflect.get(globalThis, REGISTRY)?.trace !== undefined;
}

/** The optional peer, if it is installed. */
export function loadApi(): Api | undefined {
  try {
    if (loaded === undefined) loaded = createRequire(import.meta.url)("@opentelemetry/api") as Api;
  } catch {
    loaded = null;
  }
  return loaded ?? undefined;
}
