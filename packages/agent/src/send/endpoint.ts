import {
  callback,
  checkOptions,
  duration,
  flag,
  object,
  optionsSchema,
  sendsKey,
  text,
  withTimeout,
} from "@runledger/engine";
import { dialect, RunledgerError } from "@runledger/events";
import { httpRoute } from "@runledger/formats";
import * as z from "zod";
import type { Model, SendInfo } from "./send.ts";

const endpointOptions = optionsSchema({
  /** `openai-chat` is what most compatible servers speak. */
  dialect: dialect.exclude(["ai-sdk"]),
  /** The base URL, as that vendor's client takes it: `https://api.openai.com/v1`, `https://api.anthropic.com`. */
  url: z.custom<string>(),
  model: z.string(),
  apiKey: text,
  params: object,
  /** Use the provider's native compaction, on `anthropic` and `openai-responses`. */
  native: flag,
  /** How long a request may take. The default is five minutes. */
  timeoutMs: duration,
  fetch: callback<typeof fetch>(),
});

/** Which model {@link endpoint} reaches, and how. */
export interface EndpointOptions extends z.input<typeof endpointOptions> {}

/** A model behind an HTTP API, with no SDK. Give it to a session as its `summariser`. */
export function endpoint(options: EndpointOptions): Model {
  checkOptions("endpoint", options, endpointOptions);
  const { dialect, url: baseUrl, model, apiKey, timeoutMs = 300_000 } = options;
  // The URL is not quoted: it may hold a key.
  if (!URL.canParse(baseUrl) || !/^https?:/i.test(baseUrl))
    throw new RunledgerError("invalid_input", "An endpoint's url must be an http or https URL.");
  const post =
    (compact: boolean) =>
    (body: unknown, info: SendInfo): Promise<Response> => {
      const { url, headers } = httpRoute(dialect, { baseUrl, apiKey, model, compact });
      return (options.fetch ?? fetch)(url, {
        method: "POST",
        headers: { "content-type": "application/json", ...headers, ...info.headers },
        body: JSON.stringify(body),
        signal: withTimeout(info.signal, timeoutMs),
        // A redirect would carry the key, and the conversation, to another host.
        redirect: "error",
      });
    };
  return {
    dialect,
    params: { ...options.params, model },
    send: sendsKey(post(false), apiKey),
    compact: options.native ? post(true) : undefined,
  };
}
