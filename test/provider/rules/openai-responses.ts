import {
  blocksOf,
  checkArguments,
  checkFields,
  checkFunction,
  checkImageUrl,
  checkUnique,
  closeBatch,
  type Fields,
  list,
  matches,
  type Report,
} from "./checks.ts";
import { isCompatible } from "./models.ts";

const ID_PREFIXES = new Map<unknown, string>([
  ["message", "msg"],
  ["function_call", "fc"],
  ["reasoning", "rs"],
]);

export function itemsOf(body: Fields): Fields[] {
  return typeof body.input === "string" ? [{ role: "user", content: body.input }] : list(body.input);
}

export function itemType(item: Fields): unknown {
  return item.type ?? (item.role === undefined ? "item_reference" : "message");
}

export function isModelItem(item: Fields): boolean {
  if (itemType(item) === "message") return item.role === "assistant";
  return !matches(
    item.type,
    /(_call_output|_response|^compaction.*|^additional_tools|^configuration_update|^agent_message)$/,
  );
}

export function checkResponses(body: Fields, report: Report): void {
  if (body.instructions != null && typeof body.instructions !== "string") report("instructions", "must be a string");
  const names = new Set();
  list(body.tools).forEach((tool, index) => {
    if (typeof tool.type !== "string") report(`tools.${index}`, "a tool needs a type");
    if (tool.type === "function" || tool.type === "custom") checkFunction(tool, names, `tools.${index}`, report);
  });

  const items = itemsOf(body);
  if (items.length === 0) report("input", "at least one message is required");
  const ids = new Set();
  const compatible = isCompatible(body);
  items.forEach((item, index) => {
    const path = `input.${index}`;
    const type = itemType(item);
    if (item.id != null) {
      checkUnique(ids, item.id, `${path}.id`, report);
      const prefix = compatible ? "" : (ID_PREFIXES.get(type) ?? "");
      const legal = matches(item.id, /^[\w-]{1,64}$/) && String(item.id).startsWith(prefix);
      if (!legal) report(`${path}.id`, "illegal id");
    }
    const readable = item.encrypted_content || (compatible && list(item.content).length > 0);
    const bare = type === "item_reference" || (type === "reasoning" && !readable);
    if (bare && body.store === false) report(path, "a bare id needs store");
    if (type === "message") checkMessage(item, path, report);
    if (type === "compaction" && !item.encrypted_content) report(path, "a compaction needs its encrypted content");
    if (type === "item_reference" && item.id == null) report(path, "an item needs a type");
    if (type === "compaction_trigger" && index < items.length - 1) report(path, "a compaction trigger must be last");
    if (type !== "reasoning") return;
    if (!Array.isArray(item.summary)) report(path, "reasoning needs a summary array");
    const next = items[index + 1];
    // Only its id ties reasoning to the item that followed it.
    const isFollowed = next && isModelItem(next) && (compatible || itemType(next) !== "message" || next.id != null);
    if (item.id != null && !isFollowed) report(path, "reasoning without its required following item");
  });
  checkPairs(body, report);
  const parts = items.flatMap((item) => [...list(item.content), ...list(item.output)]);
  if (parts.filter((part) => part.type === "input_image").length > 500) report("input", "too many images");
}

function checkPairs(body: Fields, report: Report): void {
  const serverHoldsHistory = Boolean(body.previous_response_id ?? body.conversation);
  const seen = new Set();
  const open = new Set();
  itemsOf(body).forEach((item, index) => {
    const path = `input.${index}`;
    if (itemType(item) === "message" && matches(body.model, /deepseek/)) closeBatch(open, path, report);
    const [, kind, output] = /^(function_call|custom_tool_call)(_output)?$/.exec(String(item.type)) ?? [];
    if (!kind) return;
    if (!matches(item.call_id, /^.{1,64}$/s)) report(`${path}.call_id`, "illegal id");
    const key = `${String(item.call_id)} (${kind})`;
    if (output) {
      if (!open.delete(key) && !serverHoldsHistory) report(path, "a result without a call before it");
      if (typeof item.output !== "string" && !Array.isArray(item.output)) report(path, "output must be text or parts");
      for (const part of list(item.output)) checkPart(part, "user", `${path}.output`, report);
      return;
    }
    checkUnique(seen, item.call_id, path, report);
    open.add(key);
    if (!matches(item.name, /^[\w-]{1,64}$/)) report(path, "illegal tool name");
    if (kind === "function_call") checkArguments(item.arguments, path, report);
  });
  closeBatch(open, "input", report);
}

function checkMessage(item: Fields, path: string, report: Report): void {
  if (!matches(item.role, /^(user|assistant|system|developer)$/)) report(path, "unknown role");
  checkFields(item, ["type", "id", "role", "content", "status", "phase"], path, report);
  if (item.phase != null && item.role !== "assistant") report(path, "only the assistant has a phase");
  if (blocksOf(item.content).length === 0) report(path, "empty content");
  for (const part of list(item.content)) checkPart(part, item.role, `${path}.content`, report);
}

function checkPart(part: Fields, role: unknown, path: string, report: Report): void {
  const allowed = role === "assistant" ? /^(output_text|refusal)$/ : /^input_/;
  if (!matches(part.type, allowed)) report(path, `${String(part.type)} is not allowed here`);
  if (matches(part.type, /_text$/) && typeof part.text !== "string") report(path, "text must be a string");
  if (part.type === "input_image" && !part.file_id) checkImageUrl(String(part.image_url), path, report);
  if (part.type === "input_file" && !(part.file_id || part.file_url || part.file_data)) report(path, "an empty file");
  if (matches(part.file_data, /^data:(audio|video)\//)) report(path, "unsupported media type");
}
