export * from "./damage.ts";
export * from "./hashes.ts";
export { linesOf } from "./lines.ts";
export * from "./read.ts";
export { type ExportHead, headRecord, type ThreadHead } from "./records.ts";
export * from "./signature.ts";
export * from "./stored.ts";
export { threadPrefix } from "./threads.ts";
export * from "./write.ts";
