import { realpathSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

/** The copy of LangGraph that `langchain` itself runs on. */
export function langGraph() {
  const langchain = realpathSync(join(import.meta.dirname, "../../../node_modules/langchain"));
  return import(pathToFileURL(join(langchain, "../@langchain/langgraph/dist/index.js")).href);
}
