export { answerChunks, parseAnswerText, readAnswer } from "./answer-text.ts";

export { bodyBytes, bodyDigest } from "./body-bytes.ts";
export { type Capabilities, capabilities } from "./capabilities.ts";
export * from "./dialects.ts";
export * from "./errors/index.ts";
export { capabilitiesOf } from "./models/limits.ts";
export { DEFAULT_PRICES, pricesOf } from "./models/prices.ts";
export { windowOf } from "./models/windows.ts";
export { mergeAssistantItems } from "./openai-responses/parse.ts";
export * from "./operations.ts";
export * from "./parsed.ts";
export * from "./prompt.ts";
export * from "./render.ts";
export { isAllWords } from "./repair/limits.ts";
export { wireToolName } from "./repair/tools.ts";
export * from "./streams.ts";
export * from "./target.ts";
export * from "./transcripts/index.ts";
