import { type Api, type Exchange, fragments, type Output, retryAfter, stopReason } from "../api.ts";
import { CACHE_MS } from "../cache.ts";
import { type Content, media, type Piece, readable, textOf, toolPiece } from "../prompt.ts";
import { withInner } from "../rules/anthropic.ts";
import { blocksOf, type Fields, fields, list } from "../rules/checks.ts";
import { isClaudeBefore } from "../rules/models.ts";
import { digest } from "../tokens.ts";
import type { HttpError, Problem } from "../types.ts";
import { audit } from "./anthropic-binding.ts";

const BINDING_BETA = "thinking-binding-controls-2026-08-01";
const COMPACTION_BETA = "compact-2026-09-04";
const STOPS = { end: "end_turn", calls: "tool_use", length: "max_tokens", refusal: "refusal" };

export const anthropic: Api = {
  limits: { maxBytes: 32 * 2 ** 20, maxImages: 100, maxImageBytes: 5 * 2 ** 20, maxImageSide: 8000 },
  minCacheTokens: 1024,
  requiredParameters: ["model", "max_tokens"],
  foreignParameters: ["max_completion_tokens", "max_output_tokens", "stream_options", "input", "instructions", "betas"],
  imageTokens: ({ width, height }) => Math.min(1600, Math.ceil((width * height) / 750)),
  outputCap: (body) => body.max_tokens,
  read,
  verify,
  refuse,
  respond,
  events,
  openingEvents: 1,
  isDelta: (event) => event.type === "content_block_delta",
  errorEvents: ({ body }) => [{ type: "error", error: fields(body).error ?? body }],
};

function contentOf(block: Fields): Content[] {
  const source = fields(block.source);
  switch (block.type) {
    case "text":
      return [textOf(block.text)];
    case "thinking":
      return [textOf(block.thinking)];
    case "redacted_thinking":
      return [];
    case "compaction":
      return [textOf(block.content ?? "")];
    case "tool_use":
      return [textOf(block.name), textOf(block.input)];
    case "tool_result":
      return blocksOf(block.content).flatMap(contentOf);
    case "image":
    case "document":
      if (source.type === "text") return [textOf(source.data)];
      if (source.type === "content") return blocksOf(source.content).flatMap(contentOf);
      return [media(block.type === "image", source.data ?? source.url ?? source.file_id)];
    default:
      return [readable(block)];
  }
}

function cacheMsOf(holder: Fields): number | undefined {
  const marker = withInner([holder]).find((each) => each.cache_control)?.cache_control;
  if (!marker) return undefined;
  return fields(marker).ttl === "1h" ? 60 * 60_000 : CACHE_MS;
}

function read(exchange: Exchange): Piece[] {
  const { body } = exchange;
  const { dropped } = audit(exchange);
  const piecesOf = (role: Piece["role"], content: unknown): Piece[] =>
    blocksOf(content)
      .filter((block) => !dropped.has(block))
      .map((block) => ({
        role,
        content: contentOf(block),
        cacheMs: cacheMsOf(block),
        ...(block.type === "tool_use" && { call: { id: block.id, name: block.name } }),
        ...(block.type === "tool_result" && { result: { id: block.tool_use_id } }),
      }));
  const pieces = [
    ...list(body.tools).map((tool) => ({ ...toolPiece(tool, tool.name), cacheMs: cacheMsOf(tool) })),
    ...piecesOf("system", body.system),
    ...list(body.messages).flatMap(({ role, content }) => piecesOf(role === "assistant" ? "model" : "user", content)),
  ];
  const last = pieces.at(-1);
  if (last) last.cacheMs ??= cacheMsOf(body);
  return pieces;
}

function hasBeta({ headers }: Exchange, beta: string): boolean {
  return headers === undefined || (headers["anthropic-beta"] ?? "").includes(beta);
}

function verify(exchange: Exchange): Problem | undefined {
  const { body } = exchange;
  const thinking = fields(body.thinking);
  if (body.compaction && !hasBeta(exchange, COMPACTION_BETA)) return { kind: "parameter", name: "compaction" };
  if (thinking.block_binding && !hasBeta(exchange, BINDING_BETA))
    return { kind: "parameter", name: "thinking.block_binding" };
  if (thinking.type === "enabled" && Number(thinking.budget_tokens) >= Number(body.max_tokens)) {
    return { kind: "invalid", message: "`max_tokens` must be greater than `thinking.budget_tokens`" };
  }
  if (fields(body.output_config).effort === "xhigh" && isClaudeBefore(body, 7))
    return { kind: "invalid", message: "This model does not support the effort `xhigh`" };
  return audit(exchange).problem;
}

function refuse(problem: Problem, model: string): HttpError {
  const error = (message: string, status = 400, type = "invalid_request_error", code?: string): HttpError => ({
    status,
    body: { type: "error", error: { type, message, ...(code && { details: { error_code: code } }) } },
  });
  switch (problem.kind) {
    case "invalid":
    case "signature":
    case "binding":
      return error(problem.message, problem.status, undefined, problem.code);
    case "image":
      return error(problem.message);
    case "parameter":
      return error(`${problem.name}: Extra inputs are not permitted`);
    case "bytes":
      return error("Request exceeds the maximum size", 413, "request_too_large");
    case "window":
      return error(
        `prompt is too long${problem.sizes ? `: ${problem.sizes.input} tokens > ${problem.sizes.limit} maximum` : ""}`,
      );
    case "window-with-output":
      return error(
        `input length and \`max_tokens\` exceed context limit: ${problem.input} + ${problem.output} > ${problem.limit}`,
      );
    case "output-cap":
      return error(
        `max_tokens: ${problem.output} > ${problem.limit}, which is the maximum allowed number of output tokens for ${model}`,
      );
    case "string":
      return error(`${problem.path}: String should have at most ${problem.limit} characters`);
    // Anthropic words both alike and gives no requested size.
    case "over-allowance":
    case "throttled": {
      const message = `This request would exceed the rate limit for your organization (test) of ${problem.limit.toLocaleString("en-US")} input tokens per minute. Please reduce the prompt length or the maximum tokens requested, or try again later.`;
      return { ...error(message, 429, "rate_limit_error"), headers: retryAfter(problem.waitMs) };
    }
  }
}

function blocksFor(exchange: Exchange, { text, thinking, redacted, calls }: Output): Fields[] {
  const { model, issuer } = exchange;
  const { binding } = audit(exchange);
  if (exchange.compact) {
    if (!text) return [{ type: "compaction", content: null, encrypted_content: null, signature: null }];
    const signature = issuer.seal({ kind: "compaction", model, text, ...binding });
    return [{ type: "compaction", content: text, encrypted_content: digest(signature), signature }];
  }
  const blocks: Fields[] = [];
  if (thinking !== undefined) {
    const blob = issuer.seal({ kind: "thinking", model, text: redacted ? "" : thinking, ...binding });
    blocks.push(redacted ? { type: "redacted_thinking", data: blob } : { type: "thinking", thinking, signature: blob });
  }
  if (text !== undefined) blocks.push({ type: "text", text });
  for (const { id = issuer.id("toolu"), name, input } of calls) {
    blocks.push({ type: "tool_use", id, name, input, caller: { type: "direct" } });
  }
  return blocks;
}

function respond(exchange: Exchange, output: Output): Fields {
  const { input, cacheRead, cacheWrite } = output.usage;
  const usage = {
    input_tokens: input - cacheRead - cacheWrite,
    cache_creation_input_tokens: cacheWrite,
    cache_read_input_tokens: cacheRead,
    output_tokens: output.usage.output,
  };
  // A compaction's tokens are reported beside the totals, not in them.
  const nothing = Object.fromEntries(Object.keys(usage).map((key) => [key, 0]));
  return {
    id: exchange.issuer.id("msg"),
    type: "message",
    role: "assistant",
    model: exchange.model,
    content: blocksFor(exchange, output),
    stop_reason: stopReason(output, exchange.compact ? { ...STOPS, end: "compaction" } : STOPS),
    stop_sequence: null,
    usage: exchange.compact ? { ...nothing, iterations: [{ type: "compaction", ...usage }] } : usage,
    ...(exchange.headers &&
      hasBeta(exchange, BINDING_BETA) && { input_transformations: [...audit(exchange).dropped.values()] }),
  };
}

function split(block: Fields): [start: Fields, ...deltas: Fields[]] {
  const deltas = (type: string, key: string, text: unknown): Fields[] =>
    fragments(text).map((part) => ({ type, [key]: part }));
  switch (block.type) {
    case "text":
      return [{ ...block, text: "" }, ...deltas("text_delta", "text", block.text)];
    case "thinking":
      return [
        { ...block, thinking: "", signature: "" },
        ...deltas("thinking_delta", "thinking", block.thinking),
        { type: "signature_delta", signature: block.signature },
      ];
    case "tool_use":
      return [{ ...block, input: {} }, ...deltas("input_json_delta", "partial_json", textOf(block.input))];
    case "compaction":
      return [
        { ...block, content: null, encrypted_content: null },
        { type: "compaction_delta", content: block.content, encrypted_content: block.encrypted_content },
      ];
    default:
      return [block];
  }
}

function events(response: Fields): Fields[] {
  const { stop_reason, usage } = response;
  const opening = { ...response, content: [], stop_reason: null, usage: { ...fields(usage), output_tokens: 1 } };
  return [
    { type: "message_start", message: opening },
    ...list(response.content).flatMap((block, index) => {
      const [start, ...deltas] = split(block);
      return [
        { type: "content_block_start", index, content_block: start },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ];
    }),
    { type: "message_delta", delta: { stop_reason, stop_sequence: null }, usage },
    { type: "message_stop" },
  ];
}
