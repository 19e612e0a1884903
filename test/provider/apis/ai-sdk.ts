// No HTTP API: a model as the AI SDK sees one, which refuses in the words of Chat Completions.
import { type Api, type Exchange, fragments, type Output, stopReason } from "../api.ts";
import { type Content, media, type Piece, readable, textOf, toolPiece } from "../prompt.ts";
import { blocksOf, type Fields, fields, list, matches } from "../rules/checks.ts";
import { openai, refuseAsOpenAi } from "./openai.ts";

const STOPS = { end: "stop", calls: "tool-calls", length: "length", refusal: "content-filter" };

export const aiSdk: Api = {
  ...openai,
  limits: {},
  foreignParameters: [],
  outputCap: (body) => body.maxOutputTokens,
  read,
  refuse: (problem, model) => refuseAsOpenAi(problem, model, "messages"),
  respond,
  events,
  openingEvents: 1,
  isDelta: (event) => matches(event.type, /-delta$|^tool-call$/),
  errorEvents: ({ body }) => [{ type: "error", error: fields(body).error ?? body }],
};

function contentOf(part: Fields): Content[] {
  if (part.type === "text" || part.type === "reasoning") return [textOf(part.text)];
  if (part.type === "tool-call") return [textOf(part.toolName), textOf(part.input)];
  if (part.type === "tool-result") {
    const { type, value, reason } = fields(part.output);
    return type === "content" ? list(value).flatMap(contentOf) : [textOf(value ?? reason)];
  }
  const source = part.image ?? part.data ?? part.url ?? part.fileId;
  return [source ? media(matches(part.type, /^image/) || matches(part.mediaType, /^image\//), source) : readable(part)];
}

function read({ body }: Exchange): Piece[] {
  const declared = Array.isArray(body.tools)
    ? list(body.tools)
    : Object.entries(fields(body.tools)).map(([name, tool]): Fields => ({ name, ...fields(tool) }));
  const tools = declared.map(({ name, description, inputSchema }) =>
    toolPiece({ name, description, inputSchema: fields(inputSchema).jsonSchema ?? inputSchema }, name),
  );
  const system = [body.system ?? []]
    .flat()
    .map((each): Piece => ({ role: "system", content: [textOf(fields(each).content ?? each)] }));
  const messages = list(body.messages).flatMap(({ role, content }) =>
    blocksOf(content).map(
      (part): Piece => ({
        role: role === "assistant" ? "model" : "user",
        content: contentOf(part),
        ...(part.type === "tool-result" && { result: { id: part.toolCallId, name: part.toolName } }),
      }),
    ),
  );
  return [...tools, ...system, ...messages];
}

function respond({ issuer, model }: Exchange, output: Output): Fields {
  const { thinking, text, usage } = output;
  const { input, cacheRead, cacheWrite } = usage;
  const raw = stopReason(output, STOPS);
  return {
    content: [
      ...(thinking === undefined ? [] : [{ type: "reasoning", text: thinking }]),
      ...(text === undefined ? [] : [{ type: "text", text }]),
      ...output.calls.map((call) => ({
        type: "tool-call",
        toolCallId: call.id ?? issuer.id("call"),
        toolName: call.name,
        input: textOf(call.input),
      })),
    ],
    finishReason: { unified: Object.values(STOPS).includes(raw) ? raw : "other", raw },
    usage: {
      inputTokens: { total: input, noCache: input - cacheRead - cacheWrite, cacheRead, cacheWrite },
      outputTokens: { total: usage.output, text: usage.output - usage.thinking, reasoning: usage.thinking },
    },
    response: { id: issuer.id("response"), modelId: model },
    warnings: [],
  };
}

function events({ content, finishReason, usage }: Fields): Fields[] {
  return [
    { type: "stream-start", warnings: [] },
    ...list(content).flatMap((part, index): Fields[] => {
      if (part.type === "tool-call") return [part];
      const event = (step: string): Fields => ({ type: `${textOf(part.type)}-${step}`, id: String(index) });
      return [event("start"), ...fragments(part.text).map((delta) => ({ ...event("delta"), delta })), event("end")];
    }),
    { type: "finish", finishReason, usage },
  ];
}
