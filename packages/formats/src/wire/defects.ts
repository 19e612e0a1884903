import { isDeepStrictEqual } from "node:util";
import { callsOf, isJsonObject, type Part } from "@runledger/events";
import type { Capabilities } from "../capabilities.ts";
import { parseJson } from "../json.ts";
import type { Message } from "../prompt.ts";
import { PORTABLE_NAME } from "../repair/calls.ts";
import { withinLimits } from "../repair/limits.ts";
import { cleanText, visibleText } from "../repair/text.ts";

/** Whether rendering would repair these messages, so that a provider which refused them might accept the result. */
export function hasDefects(messages: readonly Message[], capabilities: Capabilities): boolean {
  const limited = withinLimits(
    { system: [], tools: [], messages },
    { capabilities, params: {}, media: () => new Uint8Array() },
  );
  if (messages[0]?.role === "assistant" || !isDeepStrictEqual(limited.messages, messages)) return true;
  const { maxCallIdLength = Infinity, exactCallIdLength } = capabilities;
  const calls = messages.flatMap(({ content }) => callsOf(content));
  const ids = calls.flatMap(({ id }) => id ?? []);
  const isIllegal = (id: string): boolean =>
    !PORTABLE_NAME.test(id) || id.length > maxCallIdLength || id.length !== (exactCallIdLength ?? id.length);
  const contents = messages.flatMap((message) => [message, ...(message.role === "assistant" ? message.results : [])]);
  return (
    new Set(ids).size < ids.length ||
    ids.some(isIllegal) ||
    calls.some((call) => !call.freeform && !isJsonObject(parseJson(call.arguments))) ||
    contents.some(({ content }) => isBlank(content) || content.some(isUnsendable))
  );
}

function isBlank(content: readonly Part[]): boolean {
  return content.every((part) => part.type === "reasoning" || (part.type === "text" && !visibleText(part.text)));
}

function isUnsendable(part: Part): boolean {
  return part.type === "text" && cleanText(part.text) !== part.text;
}
