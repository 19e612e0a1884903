import { type Api, type Exchange, fragments, type Output, stopReason } from "../api.ts";
import { type Content, media, type Piece, readable, textOf, toolPiece } from "../prompt.ts";
import { blocksOf, type Fields, fields, list } from "../rules/checks.ts";
import { CREATED_AT, openai, refuseAsOpenAi } from "./openai.ts";

const STOPS = { end: "stop", calls: "tool_calls", length: "length", refusal: "content_filter" };

export const openaiChat: Api = {
  ...openai,
  foreignParameters: ["max_output_tokens", "system", "input", "instructions"],
  outputCap: (body) => body.max_completion_tokens ?? body.max_tokens,
  read,
  verify({ body }) {
    const lone = (name: string, needs: string): string | undefined =>
      body[name] != null && !body[needs] ? `'${name}' is only allowed with '${needs}'.` : undefined;
    const message =
      lone("stream_options", "stream") ?? lone("tool_choice", "tools") ?? lone("parallel_tool_calls", "tools");
    return message ? { kind: "invalid", message } : undefined;
  },
  refuse: (problem, model) => refuseAsOpenAi(problem, model, "messages"),
  respond,
  events,
  openingEvents: 1,
  isDelta(event) {
    const delta = fields(list(event.choices)[0]?.delta);
    return Boolean(delta.content || delta.tool_calls);
  },
  errorEvents: ({ body }) => [{ error: fields(body).error ?? body }],
};

function contentOf(part: Fields): Content {
  if (part.type === "text" || part.type === "refusal") return textOf(part[part.type]);
  if (part.type === "image_url") return media(true, fields(part.image_url).url);
  const { file_data, file_id, data } = fields(part.file ?? part.input_audio);
  const source = file_data ?? file_id ?? data;
  return source ? media(false, source) : readable(part);
}

function read({ body }: Exchange): Piece[] {
  const tools = list(body.tools).map((tool) => toolPiece(tool, fields(tool[String(tool.type)]).name));
  const messages = list(body.messages).flatMap((message): Piece[] => {
    const content = blocksOf(message.content).map(contentOf);
    if (message.role === "tool") return [{ role: "user", content, result: { id: message.tool_call_id } }];
    if (message.role !== "assistant") return [{ role: message.role === "user" ? "user" : "system", content }];
    const reasoning = message.reasoning_content ?? message.reasoning;
    const calls = list(message.tool_calls).map((call): Piece => {
      const { name, arguments: text, input } = fields(call[String(call.type)]);
      return { role: "model", content: [textOf(name), textOf(text ?? input)], call: { id: call.id, name } };
    });
    return [{ role: "model", content: reasoning ? [textOf(reasoning), ...content] : content }, ...calls];
  });
  return [...tools, ...messages];
}

function respond({ issuer, model }: Exchange, output: Output): Fields {
  const { usage } = output;
  const calls = output.calls.map(({ id = issuer.id("call"), name, input }) => ({
    id,
    type: "function",
    function: { name, arguments: textOf(input) },
  }));
  const message = {
    role: "assistant",
    content: output.text ?? null,
    refusal: null,
    ...(calls.length > 0 && { tool_calls: calls }),
  };
  return {
    id: issuer.id("chatcmpl"),
    object: "chat.completion",
    created: CREATED_AT,
    model,
    choices: [{ index: 0, message, logprobs: null, finish_reason: stopReason(output, STOPS) }],
    usage: {
      prompt_tokens: usage.input,
      completion_tokens: usage.output,
      total_tokens: usage.input + usage.output,
      prompt_tokens_details: { cached_tokens: usage.cacheRead },
      completion_tokens_details: { reasoning_tokens: usage.thinking },
    },
  };
}

function events({ choices, usage, ...rest }: Fields, body: Fields): Fields[] {
  const head = { ...rest, object: "chat.completion.chunk" };
  const chunk = (delta: Fields, finish_reason: unknown = null): Fields => ({
    ...head,
    choices: [{ index: 0, delta, logprobs: null, finish_reason }],
  });
  const choice = fields(list(choices)[0]);
  const { content, tool_calls } = fields(choice.message);
  return [
    chunk({ role: "assistant", content: content === null ? null : "", refusal: null }),
    ...fragments(content ?? "").map((part) => chunk({ content: part })),
    ...list(tool_calls).flatMap((call, index) => {
      const { name, arguments: text } = fields(call.function);
      return [
        chunk({ tool_calls: [{ index, ...call, function: { name, arguments: "" } }] }),
        ...fragments(text).map((part) => chunk({ tool_calls: [{ index, function: { arguments: part } }] })),
      ];
    }),
    chunk({}, choice.finish_reason),
    ...(fields(body.stream_options).include_usage ? [{ ...head, choices: [], usage }] : []),
  ];
}
