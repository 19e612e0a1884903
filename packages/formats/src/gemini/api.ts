import { RunledgerError } from "@runledger/events";
import { type Api, budgetUnder } from "../api.ts";
import { fieldsUnder, pick } from "../json.ts";
import { GEMINI_THINKING, GEMINI_UNSIGNED } from "../models/families.ts";
import { without } from "../repair/body.ts";
import { camelKeys } from "./keys.ts";

/** The smallest budget that every model with one takes. */
const LEAST_BUDGET = 512;

export const gemini: Api = {
  outputCap: (params) => fieldsUnder(camelKeys(params), "generationConfig").maxOutputTokens,
  withOutputCap(written, maxOutputTokens) {
    const params = camelKeys(written);
    const config = fieldsUnder(params, "generationConfig");
    const thinking = fieldsUnder(config, "thinkingConfig");
    const budget = thinking.thinkingBudget;
    const lowered = typeof budget === "number" &&
      budget >= maxOutputTokens && {
        thinkingConfig: { ...thinking, thinkingBudget: Math.min(budget, budgetUnder(maxOutputTokens, LEAST_BUDGET)) },
      };
    return { ...params, generationConfig: { ...config, maxOutputTokens, ...lowered } };
  },
  plainParams(written, model) {
    const params = camelKeys(written);
    const sampling = pick(fieldsUnder(params, "generationConfig"), [
      "temperature",
      "topP",
      "topK",
      "seed",
      "routingConfig",
      "modelSelectionConfig",
    ]);
    const thinkingConfig = GEMINI_UNSIGNED.test(model) ? { thinkingBudget: LEAST_BUDGET } : { thinkingLevel: "LOW" };
    return {
      // Cached content brings the agent's own instructions and tools.
      ...without(params, ["stream", "tools", "toolConfig", "cachedContent"]),
      generationConfig: { ...sampling, ...(GEMINI_THINKING.test(model) && { thinkingConfig }) },
    };
  },
  route({ apiKey, model, stream }) {
    if (!model) throw new RunledgerError("invalid_input", "A model is required, because Gemini's URL names it.");
    const [, kind = "models", name = model] = /^(models|tunedModels)\/(.+)$/.exec(model) ?? [];
    return {
      path: `/v1beta/${kind}/${encodeURIComponent(name.toWellFormed())}:${stream ? "streamGenerateContent" : "generateContent"}`,
      ...(stream && { query: { alt: "sse" } }),
      headers: { ...(apiKey && { "x-goog-api-key": apiKey }) },
    };
  },
};
