export { hasPrompt } from "./claude-code.ts";
export {
  checkFormat,
  detectLayout,
  type Layout,
  NotATranscriptError,
  startOf,
  type TranscriptFormat,
  type TranscriptText,
} from "./detect.ts";
export * from "./entry.ts";
export * from "./read.ts";
export { TOO_LARGE } from "./records.ts";
