// Compiled by a test, and never run.
import { anthropic } from "@ai-sdk/anthropic";
import * as six from "ai";
import * as seven from "ai-7";
import { anthropic as anthropic7 } from "ai-7-anthropic";
import * as z from "zod";
import { ledgerMiddleware, ledgerTools } from "../../packages/adapters/src/ai/index.ts";

declare const session: Parameters<typeof ledgerMiddleware>[0];
const middleware = ledgerMiddleware(session, { history: "full" });
const inputSchema = z.object({ page: z.number() });

export async function withSix(): Promise<number | undefined> {
  const model = six.wrapLanguageModel({ model: anthropic("claude-sonnet-4-5"), middleware });
  const next = six.tool({ inputSchema, execute: ({ page }) => page + 1 });
  const tools = ledgerTools(session, { next, ask: six.tool({ inputSchema }) }, { next: { repeatable: true } });
  // @ts-expect-error There is no such tool.
  ledgerTools(session, { next }, { other: {} });
  six.streamText({ model, tools, prompt: "" });
  const { staticToolResults } = await new six.ToolLoopAgent({ model, tools }).generate({ prompt: "" });
  return staticToolResults.find((result) => result.toolName === "next")?.output;
}

export async function withSeven(): Promise<number | undefined> {
  const model = seven.wrapLanguageModel({ model: anthropic7("claude-sonnet-4-5"), middleware });
  const next = seven.tool({ inputSchema, execute: ({ page }) => page + 1 });
  const tools = ledgerTools(session, { next }, { next: { approval: (input) => input !== null } });
  seven.streamText({ model, tools, prompt: "" });
  const { staticToolResults } = await new seven.ToolLoopAgent({ model, tools }).generate({ prompt: "" });
  return staticToolResults[0]?.output;
}
