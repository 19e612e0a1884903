export * from "./dialects.ts";
export { mergeAssistantItems } from "./openai-responses/parse.ts";
export * from "./parsed.ts";
export * from "./prompt.ts";
