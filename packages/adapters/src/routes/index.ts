import type { Dialect } from "@runledger/events";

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
