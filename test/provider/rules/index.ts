// The structural rules of the providers' APIs. It imports nothing from runledger, so that a mistake in a renderer
// cannot hide in both.

import { checkAiSdk } from "./ai-sdk.ts";
import { checkAnthropic } from "./anthropic.ts";
import { checkUnicode, type Fields, fields, list, type Report } from "./checks.ts";
import { checkGemini } from "./gemini.ts";
import { checkChat } from "./openai-chat.ts";
import { checkResponses } from "./openai-responses.ts";

const RULES = new Map<string, (body: Fields, report: Report) => void>([
  ["anthropic", checkAnthropic],
  ["openai-chat", checkChat],
  ["openai-responses", checkResponses],
  ["gemini", checkGemini],
  ["ai-sdk", checkAiSdk],
]);

/** Every rule that `body` breaks, as `path: problem`. Parameters such as `model` are not checked. */
export function violations(dialect: string, body: unknown): string[] {
  const check = RULES.get(dialect);
  if (!check) throw new Error(`There are no wire rules for ${dialect}`);
  const found: string[] = [];
  const report: Report = (path, problem) => found.push(`${path}: ${problem}`);
  const request = fields(body);
  check(request, report);
  const hasMessages = dialect !== "openai-responses" && dialect !== "gemini";
  if (hasMessages && list(request.messages).length === 0) report("messages", "at least one message is required");
  checkUnicode(body, "body", report);
  return found;
}
