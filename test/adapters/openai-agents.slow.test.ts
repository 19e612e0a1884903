import { longRun } from "./long-run.ts";

longRun("The Agents SDK's Responses model, through the provider wrapper,", "openai-agents.mjs", { API: "responses" });
longRun("The Agents SDK's Chat model, through the model wrapper,", "openai-agents.mjs", { API: "chat" });
