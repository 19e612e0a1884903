import { longRun } from "./long-run.ts";

longRun("OpenAI's Chat tool runner", "fetch-chat.mjs");
longRun("A loop over OpenAI's Responses", "fetch-responses.mjs", {}, "unguarded");
longRun("Anthropic's tool runner", "fetch-anthropic.mjs");
longRun("Google's chat", "fetch-gemini.mjs", {}, "unguarded");
