import { type Dialect, isJsonObject, type JsonObject } from "@runledger/events";
import { historyKeyOf } from "./wire/index.ts";

export type HttpDialect = Exclude<Dialect, "ai-sdk">;

/** What a URL says about the model call that is posted to it. */
export interface Route {
  dialect: HttpDialect;
  /** Gemini's model, or an Azure deployment. */
  model?: string;
}

const ROUTES: readonly (readonly [RegExp, HttpDialect])[] = [
  [/(?:\/deployments\/([^/]+))?\/chat\/completions\/?$/, "openai-chat"],
  [/(?:\/deployments\/([^/]+))?\/responses\/?$/, "openai-responses"],
  // OpenAI's threads have messages too.
  [/(?<!\/threads\/[^/]+)\/messages\/?$/, "anthropic"],
  [/\/([^/:]+):(?:generateContent|streamGenerateContent)$/, "gemini"],
];

/** `undefined` if a POST to the URL is not a model call, and so passes through unrecorded. */
export function routeOf({ pathname }: URL): Route | undefined {
  for (const [pattern, dialect] of ROUTES) {
    const found = pattern.exec(pathname);
    if (found) return { dialect, model: found[1] };
  }
  return undefined;
}

/** Whether the body is a model call too. Chat services and forms also have paths like `/messages` and `/responses`. */
export function isModelCall({ dialect, model }: Route, body: JsonObject): boolean {
  if (model !== undefined || typeof body.model === "string") return true;
  const history = body[historyKeyOf(dialect, body)];
  if (dialect === "openai-responses") return isJsonObject(body.prompt);
  return Array.isArray(history) && history.some((item) => isJsonObject(item) && "role" in item);
}

/** How a client wants its answer. Gemini streams one JSON array unless it is asked for events. */
export type ReplyForm = "whole" | "events" | "array";

export function replyFormOf({ dialect }: Route, url: URL, body: JsonObject): ReplyForm {
  if (dialect !== "gemini") return body.stream === true ? "events" : "whole";
  if (!url.pathname.endsWith(":streamGenerateContent")) return "whole";
  return url.searchParams.get("alt") === "sse" ? "events" : "array";
}
