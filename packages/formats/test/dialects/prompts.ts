import { DIALECTS } from "@runledger/events";
import fc from "fast-check";
import { media } from "./support.ts";

const { array, constant, constantFrom, oneof, record } = fc;
const some = (required, optional) =>
  record({ ...required, ...optional }, { requiredKeys: Object.keys(required), noNullPrototype: true });

const words = array(constantFrom("a", " ", "\n", "\0", "\ud83d", "\ude00", "é", '"', "\\", "__proto__"), {
  maxLength: 4,
}).map((each) => each.join(""));
const dialect = constantFrom(...DIALECTS);
const id = oneof(constantFrom("a", "a_1", "s1", "call_1", "x".repeat(70)), words);
const name = oneof(constantFrom("run", "a.b", "n".repeat(130)), words);
const object = fc.dictionary(words, oneof(words, array(words, { maxLength: 2 })), {
  maxKeys: 2,
  noNullPrototype: true,
});
const fields = constantFrom(
  { signature: "sig" },
  { signature: "\ud800" },
  { type: "redacted_thinking", data: "d" },
  { type: "refusal" },
  { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "e" },
  { type: "reasoning", id: "rs_2" },
  { id: "fc_1" },
  { message: { id: "msg_1", phase: "commentary" } },
  { thoughtSignature: "sig" },
  { json: true, holdsMedia: true },
  { providerOptions: { openai: { itemId: "i" } } },
  { output: { type: "json" } },
  { output: { type: "content" } },
  { field: "reasoning_content" },
  { caller: { tool_id: "s1" } },
  { cache_control: { type: "ephemeral" } },
  { cache_control: { type: "ephemeral", ttl: "1h" } },
  { message: { role: "developer" }, agent: "main", name: "a b" },
);
const native = record({ dialect, fields });
const blockType = constantFrom(
  "server_tool_use",
  "web_search_tool_result",
  "tool_use",
  "tool_result",
  "text",
  "thinking",
  "image",
  "image_url",
  "new",
);
const mediaType = constantFrom("image/png", "image/tiff", "application/pdf", "audio/wav", "\ud800");
const serverId = constantFrom("s1", "a", "a b");

const contentPart = oneof(
  some({ type: constant("text"), text: words }, { native }),
  some({ mediaType }, { native, filename: words, width: constantFrom(1, 3000, 9000) }).map(media),
  some(
    { type: constant("url"), url: words.chain((end) => constantFrom(end, `https://example.com/${end}`)) },
    { mediaType },
  ),
  some(
    {
      type: constant("opaque"),
      dialect,
      data: oneof(words, object, record({ type: blockType, id: serverId, tool_use_id: serverId })),
    },
    { text: words },
  ),
);
const reply = constantFrom(
  { type: "opaque", dialect: "openai-responses", data: { type: "shell_call_output", call_id: "s1" } },
  { type: "opaque", dialect: "ai-sdk", data: { type: "tool-approval-response", approvalId: "p", approved: true } },
);
export const replies = record({ role: constant("user"), content: array(oneof(reply, contentPart), { maxLength: 3 }) });
const content = array(contentPart, { maxLength: 3 });
const written = oneof(
  words,
  object.map(JSON.stringify),
  object.map((each) => JSON.stringify(each).slice(0, -1)),
);
const serverHalf = serverId.chain((each) =>
  constantFrom({ type: "server_tool_use", id: each }, { type: "web_search_tool_result", tool_use_id: each }),
);
const foreignHalf = serverId.chain((each) =>
  constantFrom(
    { dialect: "openai-responses", data: { type: "shell_call", call_id: each } },
    { dialect: "openai-responses", data: { type: "web_search_call", id: each } },
    { dialect: "gemini", data: { executableCode: { code: each } } },
    {
      dialect: "ai-sdk",
      data: { type: "tool-call", toolCallId: each, toolName: "t", input: {}, providerExecuted: true },
    },
    {
      dialect: "ai-sdk",
      data: { type: "tool-result", toolCallId: each, toolName: "t", output: { type: "text", value: "v" } },
    },
    { dialect: "ai-sdk", data: { type: "tool-approval-request", toolCallId: each, approvalId: "p" } },
  ),
);
const part = oneof(
  foreignHalf.map((half) => ({ type: "opaque", ...half })),
  contentPart,
  record({ type: constant("opaque"), dialect: constant("anthropic"), data: serverHalf }),
  some({ type: constant("reasoning"), text: words }, { native }),
  some({ type: constant("call"), name, arguments: written }, { id, native, freeform: constant(true) }),
);
const result = some({ outcome: constantFrom("ok", "error", "not-run", "unknown"), content }, { native });
const answer = some(
  {
    role: constant("assistant"),
    content: array(part, { maxLength: 5 }),
    results: array(result, { minLength: 5, maxLength: 5 }),
  },
  {
    native,
    prefixChanged: fc.boolean(),
    opaqueRefused: constantFrom(false, false, true),
    origin: record({ model: constantFrom("m", "other") }),
  },
).map((each) => ({
  ...each,
  results: each.results.slice(0, each.content.filter(({ type }) => type === "call").length),
}));
export const message = oneof(answer, some({ role: constantFrom("user", "system"), content }, { native }));
const tool = some({ name }, { description: words, parameters: object });
export const prompts = record({
  system: content,
  tools: array(tool, { maxLength: 3 }),
  messages: array(message, { maxLength: 8 }),
});
