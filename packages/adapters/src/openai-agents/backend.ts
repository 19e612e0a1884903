import type { Model } from "@openai/agents";
import { field } from "../core/json.ts";

/** What is known of the wrapped model. */
export interface Backend {
  api: "responses" | "chat" | "other";
  name: string | undefined;
  secrets: string[];
}

/**
 * Identifies a model by private fields and class names, because importing the SDK replaces the process's default
 * provider and exporter. An unknown model is used through its public interface, under the default limits.
 */
export function backendOf(model: Model, given: string | undefined): Backend {
  const classes: string[] = [];
  for (let at = Object.getPrototypeOf(model); at; at = Object.getPrototypeOf(at)) classes.push(at.constructor.name);
  const own = field(model, "_model");
  const key = field(field(model, "_client"), "apiKey");
  const isResponses = "_buildResponsesCreateRequest" in model || classes.includes("OpenAIResponsesModel");
  return {
    api: isResponses ? "responses" : classes.includes("OpenAIChatCompletionsModel") ? "chat" : "other",
    name: given ?? (typeof own === "string" ? own : undefined),
    secrets: typeof key === "string" ? [key] : [],
  };
}
