import type { SessionWriter } from "@runledger/engine";
import { type Dialect, isJsonObject } from "@runledger/events";
import { parseRequest } from "@runledger/formats";
import { configure } from "./configure.ts";

const PROMPT_FIELDS = ["tools", "system", "instructions", "systemInstruction"];
const NO_HISTORY = { messages: [], input: [], contents: [] };

/**
 * Records tools or a system prompt among `params` as the session's, and gives the other parameters. Left there, they
 * would go unweighed, and the session's own would overwrite them.
 */
export async function adoptPrompt(
  writer: SessionWriter,
  dialect: Dialect,
  params: object | undefined,
): Promise<object | undefined> {
  const entries = isJsonObject(params) ? Object.entries(params) : [];
  const given = entries.filter(([key, value]) => PROMPT_FIELDS.includes(key) && value !== undefined);
  if (given.length === 0) return params;
  const { system, tools, params: others } = parseRequest(dialect, { ...Object.fromEntries(given), ...NO_HISTORY });
  await configure(writer, { system, tools });
  return Object.fromEntries(entries.filter(([key]) => !PROMPT_FIELDS.includes(key) || key in others));
}
