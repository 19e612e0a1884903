import type { Dialect } from "@runledger/events";
import type { Bodies } from "@runledger/formats";

/** Comes with each request. It has the shape of the official clients' request options, so it can be passed on. */
export interface SendInfo {
  purpose: "agent" | "summary";
  /** The summary request is the agent's last prompt and one more message, so it needs the same tools and settings. */
  extendsPrompt?: true;
  /** Headers that the request needs, such as a beta flag, and `runledger-purpose` on a summary request. */
  headers: Record<string, string>;
  signal?: AbortSignal;
  /** The ledger will not repeat this request, as under the policy `observe`, so a client may use its own retries. */
  once?: true;
}

/** `params` may ask for a stream, so a client's types must allow for either kind of response. */
type MayStream<Body> = Omit<Body, "stream"> & { stream?: boolean };

/** A body together with the `params` that its API requires, so that an official client takes it as it is. */
export type SentBody<D extends Dialect> = {
  anthropic: MayStream<Bodies["anthropic"]> & { model: string; max_tokens: number };
  "openai-chat": MayStream<Bodies["openai-chat"]> & { model: string };
  "openai-responses": MayStream<Bodies["openai-responses"]>;
  gemini: Bodies["gemini"];
  "ai-sdk": Bodies["ai-sdk"];
}[D];

/** Takes a request body to the provider. It returns the response, a stream of its events, or a fetch `Response`. */
export type Send<D extends Dialect = Dialect, Response = unknown> = (
  body: SentBody<D>,
  info: SendInfo,
) => Response | PromiseLike<Response>;

/** A model, and the way to reach it. */
export interface Model<D extends Dialect = Dialect> {
  dialect: D;
  /** The other fields of its requests, such as `model`. */
  params?: object;
  send(body: SentBody<D>, info: SendInfo): unknown;
  /** Sends a native compaction request. With this, checkpoints are the provider's own where they can be. */
  compact?(body: SentBody<D>, info: SendInfo): unknown;
}
