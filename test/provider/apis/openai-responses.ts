import { type Api, type Exchange, fragments, type Output, tolerated } from "../api.ts";
import { type Content, media, type Piece, readable, textOf, toolPiece } from "../prompt.ts";
import { blocksOf, type Fields, fields, list, matches } from "../rules/checks.ts";
import { isCompatible } from "../rules/models.ts";
import { isModelItem, itemsOf, itemType } from "../rules/openai-responses.ts";
import type { HttpError, Problem } from "../types.ts";
import { CREATED_AT, openai, refuseAsOpenAi } from "./openai.ts";

const INCOMPLETE = new Map([
  ["length", "max_output_tokens"],
  ["refusal", "content_filter"],
]);

export const openaiResponses: Api = {
  ...openai,
  foreignParameters: [
    "max_tokens",
    "max_completion_tokens",
    "messages",
    "system",
    "response_format",
    "reasoning_effort",
  ],
  outputCap: (body) => body.max_output_tokens,
  resolve({ body, issuer }) {
    if (!Array.isArray(body.input) || body.store === false) return body;
    const input = list(body.input).map((item) => {
      const known = itemType(item) === "item_reference" ? issuer.items.get(item.id) : undefined;
      return known?.stored ? known.item : item;
    });
    return { ...body, input };
  },
  read,
  verify,
  refuse: (problem, model) => refuseAsOpenAi(problem, model, "input"),
  respond,
  events,
  openingEvents: 2,
  isDelta: (event) => matches(event.type, /\.delta$/),
  errorEvents,
};

function contentOf(part: Fields): Content {
  if (part.type === "input_image") return media(true, part.image_url ?? part.file_id);
  if (part.type === "input_file") return media(false, part.file_data ?? part.file_url ?? part.file_id);
  return textOf(part.text ?? part.refusal ?? readable(part));
}

function read({ body, issuer }: Exchange): Piece[] {
  const items = itemsOf(body).map((item): Piece => {
    const role = isModelItem(item) ? "model" : "user";
    switch (itemType(item)) {
      case "message":
        return { role, content: blocksOf(item.content).map(contentOf) };
      case "reasoning":
        return { role, content: [...list(item.summary), ...list(item.content)].map(contentOf) };
      case "function_call":
      case "custom_tool_call":
        return {
          role,
          content: [textOf(item.name), textOf(item.arguments ?? item.input)],
          call: { id: item.call_id, name: item.name },
        };
      case "function_call_output":
      case "custom_tool_call_output":
      case "computer_call_output": {
        const screenshot = fields(item.output).image_url;
        const content = screenshot ? [media(true, screenshot)] : blocksOf(item.output).map(contentOf);
        return { role, content, result: { id: item.call_id } };
      }
      case "image_generation_call":
        return { role, content: item.result ? [media(true, item.result)] : [] };
      case "compaction": {
        const seal = issuer.open(item.encrypted_content, "compaction");
        return { role, content: typeof seal === "string" ? [] : [seal.text] };
      }
      default:
        return { role, content: [readable(item)] };
    }
  });
  const tools = list(body.tools).map((tool) => toolPiece(tool, tool.name));
  return [...tools, { role: "system", content: blocksOf(body.instructions).map(contentOf) }, ...items];
}

function verify({ body, issuer, model, options }: Exchange): Problem | undefined {
  if (Number(body.temperature) < 0) return { kind: "invalid", message: "The temperature cannot be below 0." };
  if (body.previous_response_id && !issuer.responses.has(body.previous_response_id) && !tolerated("foreign", options)) {
    const message = `Previous response with id '${textOf(body.previous_response_id)}' not found.`;
    return { kind: "invalid", message, code: "previous_response_not_found" };
  }
  const items = itemsOf(body);
  const ids = new Set(items.map((item) => item.id));
  for (const [index, item] of items.entries()) {
    const type = itemType(item);
    const known = issuer.items.get(item.id);
    const name = `Item '${textOf(item.id)}' of type '${textOf(type)}'`;
    if ((type === "reasoning" || type === "compaction") && item.encrypted_content) {
      const seal = issuer.open(item.encrypted_content, type);
      if (typeof seal === "string" ? !tolerated(seal, options) : seal.model !== model) {
        const message = `The encrypted content for input[${index}] could not be verified.`;
        return { kind: "signature", message, code: "invalid_encrypted_content" };
      }
    } else if (
      type === "item_reference" ||
      (type === "reasoning" && !known?.stored && !isCompatible(body) && !tolerated("foreign", options))
    ) {
      return { kind: "invalid", message: `Item with id '${textOf(item.id)}' not found.`, status: 404 };
    }
    if (known?.follower && !isItem(items[index + 1], known.follower, issuer)) {
      return { kind: "invalid", message: `${name} was provided without its required following item.` };
    }
    if (known?.reasoning && !ids.has(known.reasoning)) {
      const message = `${name} was provided without its required 'reasoning' item: '${textOf(known.reasoning)}'.`;
      return { kind: "invalid", message };
    }
  }
  return undefined;
}

/** The AI SDK sends every function call back without its item's id, after a reference to its reasoning. */
function isItem(sent: Fields | undefined, id: unknown, issuer: Exchange["issuer"]): boolean {
  if (sent?.id != null || sent?.type !== "function_call") return sent?.id === id;
  return sent.call_id === issuer.items.get(id)?.item.call_id;
}

function outputItems(exchange: Exchange, { thinking, text, calls }: Output): Fields[] {
  const { body, issuer, model } = exchange;
  if (itemsOf(body).at(-1)?.type === "compaction_trigger") return [compactionItem(exchange, text)];
  const items: Fields[] = [];
  if (thinking !== undefined) {
    const summary = thinking ? [{ type: "summary_text", text: thinking }] : [];
    const encrypted_content = issuer.seal({ kind: "reasoning", model, text: thinking });
    items.push({ id: issuer.id("rs"), type: "reasoning", summary, encrypted_content });
  }
  const reasoning = items[0];
  if (text !== undefined) {
    const content = [{ type: "output_text", text, annotations: [], logprobs: [] }];
    const phase = calls.length > 0 ? "commentary" : "final_answer";
    items.push({ id: issuer.id("msg"), type: "message", role: "assistant", status: "completed", phase, content });
  }
  for (const { id: call_id = issuer.id("call"), name, input } of calls) {
    items.push({
      id: issuer.id("fc"),
      type: "function_call",
      status: "completed",
      call_id,
      name,
      arguments: textOf(input),
    });
  }
  for (const item of items) {
    const follower = item === reasoning ? items[1]?.id : undefined;
    issuer.items.set(item.id, { item, stored: body.store !== false, reasoning: reasoning?.id, follower });
  }
  return items;
}

function compactionItem({ issuer, model }: Exchange, text = ""): Fields {
  return {
    id: issuer.id("cmp"),
    type: "compaction",
    encrypted_content: issuer.seal({ kind: "compaction", model, text }),
  };
}

function compactedItems(exchange: Exchange, text?: string): Fields[] {
  const { body, issuer } = exchange;
  const users = itemsOf(body).filter((item) => item.role === "user");
  return [
    ...users.map(({ id = issuer.id("msg"), content }) => ({
      id,
      type: "message",
      role: "user",
      status: "completed",
      content: typeof content === "string" ? [{ type: "input_text", text: content }] : content,
    })),
    compactionItem(exchange, text),
  ];
}

function respond(exchange: Exchange, output: Output): Fields {
  const { body, issuer, model } = exchange;
  const { usage, stop } = output;
  const common = {
    id: issuer.id("resp"),
    created_at: CREATED_AT,
    usage: {
      input_tokens: usage.input,
      input_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: usage.thinking },
      total_tokens: usage.input + usage.output,
    },
  };
  if (body.store !== false) issuer.responses.add(common.id);
  if (exchange.compact)
    return { ...common, object: "response.compaction", output: compactedItems(exchange, output.text) };
  return {
    ...common,
    object: "response",
    model,
    status: stop ? "incomplete" : "completed",
    error: null,
    incomplete_details: stop ? { reason: INCOMPLETE.get(stop) ?? stop } : null,
    output: outputItems(exchange, output),
    instructions: body.instructions ?? null,
    metadata: body.metadata ?? {},
    parallel_tool_calls: body.parallel_tool_calls ?? true,
    temperature: body.temperature ?? null,
    top_p: body.top_p ?? null,
    tool_choice: body.tool_choice ?? "auto",
    tools: body.tools ?? [],
  };
}

/** The item as it starts, and the events that fill it. */
function split(item: Fields): [start: Fields, ...events: Fields[]] {
  const streamed = (type: string, key: string, text: unknown, extra: Fields): Fields[] => [
    ...fragments(text).map((delta) => ({ type: `response.${type}.delta`, delta, ...extra })),
    { type: `response.${type}.done`, [key]: text, ...extra },
  ];
  const parts = (all: unknown, partType: string, textType: string, place: (at: number) => Fields): Fields[] =>
    list(all).flatMap((part, at) => [
      { type: `response.${partType}.added`, part: { ...part, text: "" }, ...place(at) },
      ...streamed(textType, "text", part.text, place(at)),
      { type: `response.${partType}.done`, part, ...place(at) },
    ]);
  if (item.type === "compaction") return [item];
  if (item.type === "function_call") {
    const filling = streamed("function_call_arguments", "arguments", item.arguments, { name: item.name });
    return [{ ...item, status: "in_progress", arguments: "" }, ...filling];
  }
  if (item.type === "message") {
    const filling = parts(item.content, "content_part", "output_text", (at) => ({ content_index: at, logprobs: [] }));
    return [{ ...item, status: "in_progress", content: [] }, ...filling];
  }
  // Only `output_item.done` has the encrypted content that can be sent back.
  const filling = parts(item.summary, "reasoning_summary_part", "reasoning_summary_text", (at) => ({
    summary_index: at,
  }));
  return [{ ...item, summary: [], encrypted_content: String(item.encrypted_content).slice(0, 40) }, ...filling];
}

function events(response: Fields): Fields[] {
  const opening = { ...response, status: "in_progress", incomplete_details: null, output: [], usage: null };
  return [
    { type: "response.created", response: opening },
    { type: "response.in_progress", response: opening },
    ...list(response.output).flatMap((item, output_index) => {
      const [start, ...filling] = split(item);
      return [
        { type: "response.output_item.added", output_index, item: start },
        ...filling.map((event) => ({ ...event, output_index, item_id: item.id })),
        { type: "response.output_item.done", output_index, item },
      ];
    }),
    { type: `response.${textOf(response.status)}`, response },
  ].map((event, sequence_number) => ({ ...event, sequence_number }));
}

function errorEvents({ body }: HttpError, sent: Fields[]): Fields[] {
  const { code = null, message, param = null } = fields(fields(body).error ?? body);
  const response = { ...fields(sent[0]?.response), status: "failed", error: { code, message } };
  return [
    { type: "error", code, message, param, sequence_number: sent.length },
    { type: "response.failed", response, sequence_number: sent.length + 1 },
  ];
}
