export { diffSessions } from "./diff.ts";
export * from "./schemas.ts";
