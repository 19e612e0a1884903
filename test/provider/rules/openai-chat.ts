import {
  blocksOf,
  checkArguments,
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

const CHAT_FIELDS = new Map<unknown, string[]>([
  ["system", ["name"]],
  ["developer", ["name"]],
  ["user", ["name"]],
  // The last three belong to compatible servers.
  ["assistant", ["name", "tool_calls", "refusal", "audio", "reasoning_content", "reasoning", "reasoning_details"]],
  ["tool", ["tool_call_id"]],
]);

export function checkChat(body: Fields, report: Report): void {
  if (body.tools !== undefined && list(body.tools).length === 0) report("tools", "an empty array");
  const names = new Set();
  list(body.tools).forEach((tool, index) => {
    checkFunction(fields(tool[String(tool.type)]), names, `tools.${index}`, report);
  });

  const messages = list(body.messages);
  const ids = new Set();
  const open = new Set();
  messages.forEach((message, index) => {
    const path = `messages.${index}`;
    const allowed = CHAT_FIELDS.get(message.role);
    if (!allowed) report(path, "unknown role");
    for (const key of Object.keys(message)) {
      if (allowed && !["role", "content", ...allowed].includes(key)) report(path, `unknown field ${key}`);
    }
    if (message.role !== "tool") closeBatch(open, path, report);
    else if (!open.delete(message.tool_call_id)) report(path, "a result without a call in the message before");
    const calls = list(message.tool_calls);
    if (message.tool_calls !== undefined && calls.length === 0) report(`${path}.tool_calls`, "an empty array");
    calls.forEach((call, at) => {
      checkChatCall(call, `${path}.tool_calls.${at}`, report);
      checkUnique(ids, call.id, `${path}.tool_calls.${at}`, report);
      open.add(call.id);
    });
    const parts = blocksOf(message.content);
    if (parts.length === 0 && calls.length === 0) report(path, "empty content");
    if (parts.length > 1 && parts.some((part) => part.type === "refusal")) report(path, "a refusal must stand alone");
    for (const part of parts) checkChatPart(part, message.role, `${path}.content`, report);
  });
  closeBatch(open, "messages", report);
  const images = messages.flatMap((each) => list(each.content)).filter((part) => part.type === "image_url");
  if (images.length > 500) report("messages", "too many images");
}

function checkChatCall(call: Fields, path: string, report: Report): void {
  if (!matches(call.id, /^.{1,40}$/s)) report(path, "illegal id");
  const { name, arguments: text, input } = fields(call[String(call.type)]);
  if (!matches(name, /^[\w-]{1,64}$/)) report(path, "illegal tool name");
  if (call.type === "custom" && typeof input === "string") return;
  checkArguments(text, path, report);
}

function checkChatPart(part: Fields, role: unknown, path: string, report: Report): void {
  if (part.type === "text") checkText(part.text, path, report);
  else if (part.type === "refusal" ? role !== "assistant" : role !== "user") report(path, "only text is allowed");
  else if (typeof part.type !== "string") report(path, "a block needs a type");
  if (part.type === "image_url") checkImageUrl(String(fields(part.image_url).url), path, report);
}
