export * from "./hashes.ts";
export { linesOf } from "./lines.ts";
export * from "./read.ts";
export { type ExportHead, headRecord } from "./records.ts";
export * from "./signature.ts";
export * from "./stored.ts";
export * from "./write.ts";
