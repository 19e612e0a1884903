import {
  blocksOf,
  checkArguments,
  checkFields,
  checkFunction,
  checkImageUrl,
  checkText,
  checkUnique,
  closeBatch,
  type Fields,
  fields,
  list,
  matches,
  type Report,
} from "./checks.ts";
import { isCompatible, isMistral, isOpenAi } from "./models.ts";

const COMPATIBLE_FIELDS = ["reasoning_content", "reasoning", "reasoning_details", "prefix"];
const CHAT_FIELDS = new Map<unknown, string[]>([
  ["system", ["name"]],
  ["developer", ["name"]],
  ["user", ["name"]],
  ["assistant", ["name", "tool_calls", "refusal", "audio", "annotations", ...COMPATIBLE_FIELDS]],
  ["tool", ["tool_call_id"]],
]);

export function checkChat(body: Fields, report: Report): void {
  const compatible = isCompatible(body);
  if (!compatible && body.tools !== undefined && list(body.tools).length === 0) report("tools", "an empty array");
  const names = new Set();
  list(body.tools).forEach((tool, index) => {
    const { type = compatible ? "function" : undefined } = tool;
    // A router's own tools have a type such as `router:search`, and no name.
    if (compatible && matches(type, /:/)) return;
    checkFunction(fields(tool[String(type)]), names, `tools.${index}`, report);
  });

  const messages = list(body.messages);
  const ids = new Set();
  const open = new Set();
  messages.forEach((message, index) => {
    const path = `messages.${index}`;
    const allowed = CHAT_FIELDS.get(message.role);
    if (!allowed) report(path, "unknown role");
    if (message.role === "system" && body.model === "o1-mini") report(path, "this model takes no system message");
    // OpenAI ignores a field that it does not know, and some compatible servers refuse it.
    if (allowed && !isOpenAi(body))
      checkFields(message, ["role", "content", ...allowed, ...(compatible ? ["tool_calls"] : [])], path, report);
    if (message.role !== "tool") closeBatch(open, path, report);
    else if (!open.delete(message.tool_call_id)) report(path, "a result without a call in the message before");
    const calls = list(message.tool_calls);
    if (!compatible && message.tool_calls !== undefined && calls.length === 0)
      report(`${path}.tool_calls`, "an empty array");
    calls.forEach((call, at) => {
      if (!matches(call.id, compatible ? /./s : /^.{1,40}$/s)) report(`${path}.tool_calls.${at}`, "illegal id");
      checkChatCall(call, `${path}.tool_calls.${at}`, report);
      checkUnique(ids, call.id, `${path}.tool_calls.${at}`, report);
      open.add(call.id);
    });
    const parts = blocksOf(message.content);
    if (parts.length === 0 && calls.length === 0) report(path, "empty content");
    if (parts.length > 1 && parts.some((part) => part.type === "refusal")) report(path, "a refusal must stand alone");
    if (message.role === "assistant" && message.content === "") return;
    for (const part of parts) checkChatPart(part, message.role, body, `${path}.content`, report);
  });
  closeBatch(open, "messages", report);
  const images = messages.flatMap((each) => list(each.content)).filter((part) => part.type === "image_url");
  if (images.length > 500) report("messages", "too many images");
}

function checkChatCall(call: Fields, path: string, report: Report): void {
  const { name, arguments: text, input } = fields(call[String(call.type)]);
  if (!matches(name, /^[\w-]{1,64}$/)) report(path, "illegal tool name");
  if (call.type === "custom" && typeof input === "string") return;
  checkArguments(text, path, report);
}

function checkChatPart(part: Fields, role: unknown, body: Fields, path: string, report: Report): void {
  if (part.type === "thinking" && role === "assistant" && isMistral(body)) return;
  if (part.type === "input_audio" && isOpenAi(body) && !matches(body.model, /audio/))
    report(path, "this model takes no audio");
  if (part.type === "text") checkText(part.text, path, report);
  else if (part.type === "refusal" ? role !== "assistant" : role !== "user") report(path, "only text is allowed");
  else if (typeof part.type !== "string") report(path, "a block needs a type");
  if (part.type === "image_url") checkImageUrl(String(fields(part.image_url).url), path, report);
}
