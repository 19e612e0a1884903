import { detachMedia, partsOf } from "@runledger/events";
import { capabilitiesOf, render } from "@runledger/formats";
import { expect } from "vitest";
import { violations } from "../../../../test/support/wire-rules.ts";

const blobs = new Map();

export const text = (value) => ({ type: "text", text: value });
const parts = (content) => content.map((each) => (typeof each === "string" ? text(each) : each));
export const user = (...content) => ({ role: "user", content: parts(content) });
export const system = (...content) => ({ role: "system", content: parts(content) });
export const result = (...content) => ({ outcome: "ok", content: parts(content) });
export const call = (fields = {}) => ({ type: "call", id: "c1", name: "run", arguments: "{}", ...fields });
export const native = (dialect, fields) => ({ native: { dialect, fields } });
export const signed = (value) => ({ type: "reasoning", text: value, ...native("anthropic", { signature: "sig" }) });
export const opaque = (data, fields = {}) => ({ type: "opaque", dialect: "anthropic", data, ...fields });

export function assistant(content, fields = {}) {
  const results = content.filter((part) => part.type === "call").map(() => result("done"));
  return { role: "assistant", content: parts(content), results, ...fields };
}

/** Content as the ledger stores it, with digests in place of bytes. */
const stored = (content) => detachMedia({ content: partsOf(content) }, blobs, "test").content;

export function media(fields = {}) {
  return { ...stored([{ type: "media", mediaType: "image/png", data: "AAEC" }])[0], ...fields };
}

export function targetOf(dialect, fields = {}) {
  const capabilities = capabilitiesOf(dialect, fields.model);
  return { capabilities, params: {}, media: (digest) => blobs.get(digest), ...fields };
}

/** Renders a prompt, or a history alone, and holds the body to the wire rules. */
export function rendered(dialect, prompt, target = {}) {
  const whole = { system: [], tools: [], messages: [], ...(Array.isArray(prompt) ? { messages: prompt } : prompt) };
  const body = render(dialect, whole, targetOf(dialect, target));
  expect(violations(dialect, body)).toEqual([]);
  return body;
}

/** A target that adds no cache markers, for tests of everything else. */
export const unmarked = (dialect, model) => ({
  model,
  capabilities: { ...capabilitiesOf(dialect, model), placeCacheMarkers: false },
});

/** The history of a body, whatever its dialect calls it. */
export const historyOf = (body) => body.messages ?? body.input ?? body.contents;

/** Every block of a body's history, in Anthropic's terms as far as these tests read them. */
export function blocks(body) {
  return historyOf(body).flatMap((item) => {
    const own = item.content ?? item.parts ?? (item.role ? [] : [item]);
    return [...(typeof own === "string" ? [text(own)] : own), ...(item.tool_calls ?? [])].map(inCommonTerms);
  });
}

function inCommonTerms(block) {
  const used = (id, name, input) => ({ type: "tool_use", id, name, input });
  const answered = (tool_use_id, content) => ({ type: "tool_result", tool_use_id, content });
  const { functionCall: asked, functionResponse: given } = block;
  if (asked) return used(asked.id, asked.name, asked.args);
  if (given) return answered(given.id, given.response.output ?? given.response.error);
  switch (block.type) {
    case "function":
      return used(block.id, block.function.name, JSON.parse(block.function.arguments));
    case "function_call":
      return used(block.call_id, block.name, JSON.parse(block.arguments));
    case "custom_tool_call":
      return used(block.call_id, block.name, { input: block.input });
    case "tool-call":
      return used(block.toolCallId, block.toolName, block.input);
    case "function_call_output":
      return answered(block.call_id, block.output);
    case "tool-result":
      return answered(block.toolCallId, block.output.value);
    default:
      return block.inlineData || block.type === "input_image" ? { type: "image" } : block;
  }
}

/** The prompt of a parsed request whose results follow their calls in order. */
export function promptOf(request) {
  const messages = [];
  for (const each of request.messages) {
    const message = { ...each, content: stored(each.content) };
    if (each.role === "tool") messages.findLast(({ role }) => role === "assistant").results.push(message);
    else messages.push(each.role === "assistant" ? { ...message, results: [] } : message);
  }
  return { system: stored(request.system ?? []), tools: request.tools ?? [], messages };
}
