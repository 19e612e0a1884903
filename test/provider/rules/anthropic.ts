import {
  blocksOf,
  checkFields,
  checkText,
  checkUnique,
  closeBatch,
  type Fields,
  fields,
  IMAGE_TYPES,
  isBase64,
  isObject,
  list,
  matches,
  type Report,
} from "./checks.ts";
import { isClaudeBefore } from "./models.ts";

export function checkAnthropic(body: Fields, report: Report): void {
  blocksOf(body.system).forEach((block, index) => {
    if (block.type !== "text") report(`system.${index}`, "only text is allowed");
    else checkText(block.text, `system.${index}`, report);
  });
  const names = new Set();
  list(body.tools).forEach((tool, index) => {
    if (tool.name !== undefined) checkUnique(names, tool.name, `tools.${index}`, report);
    if ((tool.type ?? "custom") !== "custom") return;
    if (!matches(tool.name, /^[\w-]{1,128}$/)) report(`tools.${index}`, "illegal tool name");
    if (fields(tool.input_schema).type !== "object") report(`tools.${index}`, "the schema must describe an object");
  });

  const messages = list(body.messages);
  if (messages.length > 100_000) report("messages", "too many messages");
  checkPrefill(body, report);
  checkCompaction(body, report);
  const ids = new Set();
  const serverCalls = new Set();
  messages.forEach((message, index) => {
    const path = `messages.${index}`;
    const blocks = blocksOf(message.content);
    const isSystem = message.role === "system";
    if (isSystem) checkSystemMessage(body, index, report);
    else if (!matches(message.role, /^(user|assistant)$/)) report(path, "unknown role");
    if (blocks.length === 0 && !(isSystem && message.output_config)) report(path, "empty content");
    if (matches(blocks.at(-1)?.type, /thinking$/)) report(path, "the last block is thinking");
    checkFields(message, ["role", "content", ...(isSystem ? ["output_config", "clear_at"] : [])], path, report);
    checkAnthropicPairs(blocksOf(messages[index - 1]?.content), blocks, path, report);
    blocks.forEach((block, at) => {
      const where = `${path}.content.${at}`;
      checkAnthropicBlock(block, message.role, where, report);
      if (matches(block.type, /tool_use$/)) {
        if (!matches(block.id, /^[\w-]+$/)) report(where, "illegal id");
        checkUnique(ids, block.id, where, report);
        const caller = fields(block.caller).tool_id;
        if (block.type !== "tool_use") serverCalls.add(block.id);
        else if (caller !== undefined && !serverCalls.has(caller)) report(where, "its caller is missing");
      }
      if (matches(block.type, /_tool_result$/) && !serverCalls.delete(block.tool_use_id)) {
        report(where, "a server tool's result without its call");
      }
    });
  });
  checkAnthropicPairs(blocksOf(messages.at(-1)?.content), [], "messages", report);

  const all = [...list(body.tools), ...list(body.system), ...messages.flatMap((each) => withInner(each.content))];
  if (all.filter((block) => block.type === "image").length > 100) report("messages", "too many images");
  const markers = [...all, body].filter((each) => each.cache_control).map((each) => fields(each.cache_control).ttl);
  if (markers.length > 4) report("body", "more than 4 cache markers");
  if (markers.some((ttl, at) => ttl === "1h" && at > 0 && markers[at - 1] !== "1h")) {
    report("body", "a 1h cache marker follows a 5m one");
  }
}

export function withInner(content: unknown): Fields[] {
  return list(content).flatMap((block) => [...withInner(block.content), block]);
}

function checkAnthropicPairs(before: Fields[], blocks: Fields[], path: string, report: Report): void {
  const open = new Set(before.filter((block) => block.type === "tool_use").map((block) => block.id));
  blocks.forEach((block, at) => {
    if (block.type !== "tool_result") return;
    if (!open.delete(block.tool_use_id)) report(path, "a result without a call in the message before");
    if (at > 0 && blocks[at - 1]?.type !== "tool_result") report(path, "results must come first");
  });
  closeBatch(open, path, report);
}

function checkAnthropicBlock(block: Fields, role: unknown, path: string, report: Report): void {
  if (typeof block.type !== "string") report(path, "a block needs a type");
  const modelOnly = matches(block.type, /(thinking|tool_use|_tool_result)$/);
  const userOnly = matches(block.type, /^(image|document|tool_result)$/);
  if (role === "assistant" ? userOnly : modelOnly) report(path, `${String(block.type)} is not allowed here`);
  const source = fields(block.source);
  switch (block.type) {
    case "text":
      checkText(block.text, path, report);
      break;
    case "thinking":
    case "redacted_thinking":
      if (!matches(block.type === "thinking" ? block.signature : block.data, /./s)) report(path, "unsigned thinking");
      break;
    case "tool_use":
      if (!matches(block.name, /^[\w-]{1,128}$/)) report(path, "illegal tool name");
      if (!isObject(block.input)) report(path, "arguments must be an object");
      break;
    case "tool_result":
      for (const inner of blocksOf(block.content || [])) checkAnthropicBlock(inner, "user", `${path}.content`, report);
      break;
    case "image":
    case "document": {
      if (source.type === "url" && !matches(source.url, /^https?:\/\//)) report(path, "illegal URL");
      if (source.type !== "base64") break;
      const types = block.type === "image" ? IMAGE_TYPES : ["application/pdf"];
      if (!types.includes(String(source.media_type))) report(path, "unsupported media type");
      if (!isBase64(source.data)) report(path, "invalid base64");
      if (block.type === "image" && String(source.data).length > 5 * 1024 * 1024) report(path, "image exceeds 5 MB");
    }
  }
}

const isServerTool = (block: Fields): boolean => matches(block.type, /_tool_(use|result)$/);

function checkPrefill(body: Fields, report: Report): void {
  const last = list(body.messages).at(-1);
  const blocks = blocksOf(last?.content);
  // An answer that was paused in the middle of the provider's own tools goes on from where it stands.
  if (last?.role !== "assistant" || body.compaction || blocks.some(isServerTool)) return;
  if (!isClaudeBefore(body, 6)) report("messages", "the last message is prefill");
  else if (matches(blocks.at(-1)?.text, /\s$/)) report("messages", "prefill cannot end in white space");
}

function checkSystemMessage(body: Fields, index: number, report: Report): void {
  const path = `messages.${index}`;
  const messages = list(body.messages);
  const blocks = blocksOf(messages[index]?.content);
  if (isClaudeBefore(body, 8)) report(path, "this model takes no system message");
  if (blocks.some(({ type }) => !matches(type, /^(text|tool_addition|tool_removal)$/)))
    report(path, "a system message holds text and changes of tools");
  // One that only sets an option can stand anywhere.
  if (blocks.length === 0) return;
  const before = messages.slice(0, index).findLast(({ role }) => role !== "system");
  const after = messages.slice(index).find(({ role }) => role !== "system");
  const follows = before?.role === "user" || blocksOf(before?.content).slice(-1).some(isServerTool);
  if (!follows || after?.role === "user")
    report(path, "a system message stands between the user's turn and the model's");
}

function checkCompaction(body: Fields, report: Report): void {
  const blocks = list(body.messages).flatMap((message) => blocksOf(message.content));
  const found = blocks.filter((block) => block.type === "compaction");
  // Only on-demand blocks are signed. Those of threshold compaction stay where the model put them.
  const signed = found.find((block) => block.signature);
  if (signed && found.length > 1) report("messages", "compaction_block_ambiguous");
  if (signed && signed !== blocks[0]) report("messages", "compaction_block_misplaced");
  if (found.some((block) => block.content === "")) report("messages", "an empty compaction block");
  if (!body.compaction) return;
  if (body.context_management) report("compaction", "cannot be combined with context_management");
  if (matches(blocks.at(-1)?.type, /(tool_use|thinking)$/)) report("messages", "compaction_incomplete_turn");
}
