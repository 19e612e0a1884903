import { longRun } from "./long-run.ts";

longRun("AI SDK 6 with Anthropic", "ai.mjs", { MAJOR: "6", VENDOR: "anthropic" });
longRun("AI SDK 7 with OpenAI Responses", "ai.mjs", { MAJOR: "7", VENDOR: "openai" });
longRun("AI SDK 6's ToolLoopAgent with OpenAI Responses", "ai.mjs", { MAJOR: "6", VENDOR: "openai", LOOP_AGENT: "1" });
longRun("AI SDK 7's ToolLoopAgent with Anthropic", "ai.mjs", { MAJOR: "7", VENDOR: "anthropic", LOOP_AGENT: "1" });
