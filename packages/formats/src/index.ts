export { type Capabilities, capabilities } from "./capabilities.ts";
export * from "./dialects.ts";
export { mergeAssistantItems } from "./openai-responses/parse.ts";
export * from "./operations.ts";
export * from "./parsed.ts";
export * from "./prompt.ts";
export { wireToolName } from "./repair/tools.ts";
export * from "./target.ts";
export * from "./transcripts/index.ts";
