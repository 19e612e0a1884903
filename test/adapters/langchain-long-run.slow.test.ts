import { longRun } from "./long-run.ts";

const UNTRACED = { LANGSMITH_TRACING: "", LANGSMITH_TRACING_V2: "", LANGCHAIN_TRACING: "", LANGCHAIN_TRACING_V2: "" };

longRun("LangChain with ChatAnthropic", "langchain.mjs", { ...UNTRACED, API: "anthropic" });
longRun("LangChain with ChatOpenAI", "langchain.mjs", { ...UNTRACED, API: "chat" });
