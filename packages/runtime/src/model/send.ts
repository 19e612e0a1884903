import type { Dialect, JsonObject } from "@runledger/events";
import type { Bodies } from "@runledger/formats";

/** Comes with each request. It has the shape of the official clients' request options, so it can be passed on. */
export interface SendInfo {
  purpose: "agent" | "summary";
  /** Headers that the request needs, such as a beta flag, and `runledger-purpose` on a summary request. */
  headers: Record<string, string>;
  signal?: AbortSignal;
}

/** Takes a request body to the provider. It returns the response's JSON, or a fetch `Response`. */
export type Send<D extends Dialect = Dialect, Response = unknown> = (
  body: Bodies[D],
  info: SendInfo,
) => Response | PromiseLike<Response>;

/** A model, and the way to reach it. */
export interface Model<D extends Dialect = Dialect> {
  dialect: D;
  /** The other fields of its requests, such as `model`. */
  params?: JsonObject;
  send(body: Bodies[D], info: SendInfo): unknown;
  /** Sends a native compaction request. With this, checkpoints are the provider's own where they can be. */
  compact?(body: Bodies[D], info: SendInfo): unknown;
}

/** A provider's refusal that came as an HTTP response. It has the fields of the official clients' errors. */
export class HttpError extends Error {
  override name = "HttpError";
  readonly status: number;
  readonly headers: Headers;
  /** The body, parsed if it is JSON. */
  readonly error: unknown;
  readonly text: string;

  constructor({ status, headers }: Response, text: string) {
    super(`${status} ${text.slice(0, 2000) || "(no body)"}`);
    this.status = status;
    this.headers = headers;
    this.text = text;
    try {
      this.error = JSON.parse(text);
    } catch {
      this.error = text;
    }
  }
}

/** By shape, because a `Response` may come from another fetch than this process's own. */
export function isResponse(value: unknown): value is Response {
  return (
    typeof value === "object" && value !== null && "ok" in value && "text" in value && typeof value.text === "function"
  );
}

/** The JSON of what `send` returned. */
export async function receive(sent: unknown): Promise<unknown> {
  if (!isResponse(sent)) return sent;
  const text = await sent.text();
  if (!sent.ok) throw new HttpError(sent, text);
  return JSON.parse(text);
}
