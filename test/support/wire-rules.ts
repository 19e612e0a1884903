// The structural rules of the providers' APIs. It imports nothing from runledger, so that a mistake in a renderer
// cannot hide in both.

type Fields = Record<string, unknown>;
type Report = (path: string, problem: string) => void;

const IMAGE_TYPES = ["image/jpeg", "image/png", "image/gif", "image/webp"];

const fields = (value: unknown): Fields => (typeof value === "object" && value !== null ? (value as Fields) : {});
const list = (value: unknown): Fields[] => (Array.isArray(value) ? value.map(fields) : []);
const matches = (value: unknown, pattern: RegExp): boolean => typeof value === "string" && pattern.test(value);
const isObject = (value: unknown): boolean => typeof value === "object" && value !== null && !Array.isArray(value);
const blocksOf = (content: unknown): Fields[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : list(content);
const isBase64 = (value: unknown): boolean =>
  matches(value, /^[A-Za-z0-9+/]+={0,2}$/) && String(value).length % 4 === 0;

/** Every rule that `body` breaks, as `path: problem`. Parameters such as `model` are not checked. */
export function violations(dialect: string, body: unknown): string[] {
  const found: string[] = [];
  const report: Report = (path, problem) => found.push(`${path}: ${problem}`);
  const request = fields(body);
  if (dialect === "anthropic") checkAnthropic(request, report);
  else if (dialect === "openai-chat") checkChat(request, report);
  else throw new Error(`There are no wire rules for ${dialect}`);
  if (list(request.messages).length === 0) report("messages", "at least one message is required");
  checkUnicode(body, "body", report);
  return found;
}

function checkUnicode(value: unknown, path: string, report: Report): void {
  if (typeof value === "string" && !value.isWellFormed()) report(path, "half a surrogate pair");
  for (const [key, child] of Object.entries(fields(value))) {
    checkUnicode(key, path, report);
    checkUnicode(child, `${path}.${key}`, report);
  }
}

function checkText(text: unknown, path: string, report: Report): void {
  if (!matches(text, /\S/)) report(path, "blank text");
  else if (String(text).includes("\0")) report(path, "NUL in text");
}

function checkUnique(seen: Set<unknown>, value: unknown, path: string, report: Report): void {
  if (seen.has(value)) report(path, `${String(value)} is not unique`);
  seen.add(value);
}

function checkAnthropic(body: Fields, report: Report): void {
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
  if (messages.at(-1)?.role === "assistant") report("messages", "the last message is prefill");
  const ids = new Set();
  const serverCalls = new Set();
  messages.forEach((message, index) => {
    const path = `messages.${index}`;
    const blocks = blocksOf(message.content);
    if (message.role !== (index % 2 ? "assistant" : "user")) report(path, "roles must alternate, user first");
    if (blocks.length === 0) report(path, "empty content");
    if (matches(blocks.at(-1)?.type, /thinking$/)) report(path, "the last block is thinking");
    for (const key of Object.keys(message))
      if (key !== "role" && key !== "content") report(path, `unknown field ${key}`);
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

function withInner(content: unknown): Fields[] {
  return list(content).flatMap((block) => [...withInner(block.content), block]);
}

function checkAnthropicPairs(before: Fields[], blocks: Fields[], path: string, report: Report): void {
  const open = new Set(before.filter((block) => block.type === "tool_use").map((block) => block.id));
  blocks.forEach((block, at) => {
    if (block.type !== "tool_result") return;
    if (!open.delete(block.tool_use_id)) report(path, "a result without a call in the message before");
    if (at > 0 && blocks[at - 1]?.type !== "tool_result") report(path, "results must come first");
  });
  for (const id of open) report(path, `call ${String(id)} has no result`);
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

const CHAT_FIELDS = new Map<unknown, string[]>([
  ["system", ["name"]],
  ["developer", ["name"]],
  ["user", ["name"]],
  // The last three belong to compatible servers.
  ["assistant", ["name", "tool_calls", "refusal", "audio", "reasoning_content", "reasoning", "reasoning_details"]],
  ["tool", ["tool_call_id"]],
]);

function checkChat(body: Fields, report: Report): void {
  if (body.tools !== undefined && list(body.tools).length === 0) report("tools", "an empty array");
  const names = new Set();
  list(body.tools).forEach((tool, index) => {
    const { name, parameters } = fields(tool[String(tool.type)]);
    if (!matches(name, /^[\w-]{1,64}$/)) report(`tools.${index}`, "illegal tool name");
    checkUnique(names, name, `tools.${index}`, report);
    if (parameters && fields(parameters).type !== "object")
      report(`tools.${index}`, "the schema must describe an object");
  });

  const messages = list(body.messages);
  const ids = new Set();
  const open = new Set();
  const closeBatch = (path: string): void => {
    for (const id of open) report(path, `call ${String(id)} has no result`);
    open.clear();
  };
  messages.forEach((message, index) => {
    const path = `messages.${index}`;
    const allowed = CHAT_FIELDS.get(message.role);
    if (!allowed) report(path, "unknown role");
    for (const key of Object.keys(message)) {
      if (allowed && !["role", "content", ...allowed].includes(key)) report(path, `unknown field ${key}`);
    }
    if (message.role !== "tool") closeBatch(path);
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
  closeBatch("messages");
  const images = messages.flatMap((each) => list(each.content)).filter((part) => part.type === "image_url");
  if (images.length > 500) report("messages", "too many images");
}

function checkChatCall(call: Fields, path: string, report: Report): void {
  if (!matches(call.id, /^.{1,40}$/s)) report(path, "illegal id");
  const { name, arguments: text, input } = fields(call[String(call.type)]);
  if (!matches(name, /^[\w-]{1,64}$/)) report(path, "illegal tool name");
  if (call.type === "custom" && typeof input === "string") return;
  let parsed: unknown;
  try {
    parsed = JSON.parse(String(text));
  } catch {
    // Reported below.
  }
  if (!isObject(parsed)) report(path, "arguments must be an object");
  checkUnicode(parsed, `${path}.arguments`, report);
}

function checkChatPart(part: Fields, role: unknown, path: string, report: Report): void {
  if (part.type === "text") checkText(part.text, path, report);
  else if (part.type === "refusal" ? role !== "assistant" : role !== "user") report(path, "only text is allowed");
  else if (typeof part.type !== "string") report(path, "a block needs a type");
  if (part.type !== "image_url") return;
  const url = String(fields(part.image_url).url);
  const [header, type = ""] = /^data:([^;]*);base64,/.exec(url) ?? [];
  if (!header) {
    if (!/^https?:\/\//.test(url)) report(path, "illegal URL");
  } else if (!IMAGE_TYPES.includes(type)) report(path, "unsupported media type");
  else if (!isBase64(url.slice(header.length))) report(path, "invalid base64");
}
