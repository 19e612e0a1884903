import type { HttpBindings } from "@hono/node-server";

/** What a request carries through the app. The variables are for its log line and its metrics. */
export interface Env {
  Bindings: HttpBindings;
  Variables: {
    /** The operation's name, or `gateway`. */
    route?: string;
    /** The name of the token. */
    actor?: string;
    /** A failure that was answered without being thrown, as in a stream. */
    failure?: unknown;
    /** For a reply that can still fail after its handler has returned. The log line waits for it. */
    ended?: Promise<void>;
  };
}

/** No provider's API starts with this, so the gateway can have every other path. */
export const ROOT = "/ledger";
export const API = `${ROOT}/v1`;
