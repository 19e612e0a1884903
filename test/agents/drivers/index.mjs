// A driver says how its agent's tools are called, and `open` gives a chat: say, compact, clear and close.
import { claudeCode } from "./claude-code.mjs";
import { codex } from "./codex.mjs";
import { geminiCli } from "./gemini-cli.mjs";
import { opencode } from "./opencode.mjs";
import { pi } from "./pi.mjs";

export const DRIVERS = {
  "claude-code": claudeCode,
  codex,
  pi: pi("anthropic", "claude-opus-5-5", ""),
  "pi-responses": pi("openai", "gpt-5.2", "/v1"),
  opencode,
  "gemini-cli": geminiCli,
};
