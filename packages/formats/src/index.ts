export * from "./parsed.ts";
export * from "./prompt.ts";
