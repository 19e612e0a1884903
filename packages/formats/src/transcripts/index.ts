export * from "./atif/format.ts";
export { hasPrompt } from "./claude-code.ts";
export * from "./damage.ts";
export {
  checkFormat,
  detectLayout,
  type Layout,
  NotATranscriptError,
  startOf,
  type TranscriptFormat,
} from "./detect.ts";
export * from "./entry.ts";
export * from "./read.ts";
export { TOO_LARGE } from "./records.ts";
export * from "./text.ts";
