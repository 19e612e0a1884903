import { type Api, type Exchange, fragments, type Output, stopReason, tolerated } from "../api.ts";
import { type Content, media, type Piece, readable, textOf, toolPiece } from "../prompt.ts";
import { type Fields, fields, list, matches } from "../rules/checks.ts";
import { inCamelCase, partsWith } from "../rules/gemini.ts";
import type { HttpError, Problem } from "../types.ts";

const STAND_IN = "skip_thought_signature_validator";
const STOPS = { end: "STOP", calls: "STOP", length: "MAX_TOKENS", refusal: "SAFETY" };

export const gemini: Api = {
  limits: { maxImages: 3000, maxImageBytes: 7 * 2 ** 20 },
  minCacheTokens: 2048,
  requiredParameters: [],
  foreignParameters: ["config", "messages", "system", "max_tokens", "maxOutputTokens", "temperature", "stream"],
  imageTokens: ({ width, height }) => 258 * Math.min(4, Math.ceil(width / 768) * Math.ceil(height / 768)),
  outputCap: (body) => fields(body.generationConfig).maxOutputTokens,
  resolve: ({ body }) => ({ ...body, contents: inCamelCase(body.contents) }),
  read,
  verify,
  refuse,
  respond,
  events,
  openingEvents: 0,
  isDelta: () => true,
  errorEvents: ({ body }) => [{ error: fields(body).error ?? body }],
};

function contentOf(part: Fields): Content[] {
  if (part.functionCall) return [textOf(fields(part.functionCall).name), textOf(fields(part.functionCall).args)];
  if (part.functionResponse) {
    const { response, parts } = fields(part.functionResponse);
    const [only, ...others] = Object.values(fields(response));
    return [
      textOf(typeof only === "string" && others.length === 0 ? only : response),
      ...list(parts).flatMap(contentOf),
    ];
  }
  const { mimeType, data, fileUri } = fields(part.inlineData ?? part.fileData);
  if (data && matches(mimeType, /^text\//)) return [Buffer.from(String(data), "base64").toString()];
  if (data ?? fileUri) return [media(matches(mimeType, /^image\//), data ?? fileUri)];
  return [textOf(part.text ?? readable(part))];
}

function read({ body }: Exchange): Piece[] {
  const piecesOf = (role: Piece["role"], turn: unknown): Piece[] =>
    list(fields(turn).parts).map((part) => {
      const { id, name } = fields(part.functionResponse);
      return { role, content: contentOf(part), ...(name !== undefined && { result: { id, name } }) };
    });
  const tools = list(body.tools).flatMap((tool) =>
    tool.functionDeclarations
      ? list(tool.functionDeclarations).map((declared) => toolPiece(declared, declared.name))
      : [toolPiece(tool, Object.keys(tool)[0])],
  );
  const turns = list(body.contents).flatMap((turn) => piecesOf(turn.role === "model" ? "model" : "user", turn));
  return [...tools, ...piecesOf("system", body.systemInstruction), ...turns];
}

function signsCalls({ options, model }: Exchange): boolean {
  return options.thoughtSignatures ?? !/^gemini-[12]\b/.test(model);
}

/** What a signature is tied to, so that it cannot move to another kind of part. */
const carrier = (part: Fields): string => textOf(fields(part.functionCall).name ?? "");

function verify(exchange: Exchange): Problem | undefined {
  const turns = list(exchange.body.contents);
  const current = turns.findLastIndex(
    (turn) => turn.role !== "model" && partsWith(turn, "functionResponse").length === 0,
  );
  for (const [index, turn] of turns.entries()) {
    for (const part of partsWith(turn, "thoughtSignature")) {
      if (part.thoughtSignature === STAND_IN || part.thoughtSignature === btoa(STAND_IN)) continue;
      const seal = exchange.issuer.open(part.thoughtSignature, "thought");
      const valid =
        typeof seal === "string"
          ? tolerated(seal, exchange.options)
          : seal.model === exchange.model && seal.text === carrier(part);
      if (!valid) return { kind: "signature", message: `contents.${index}: Corrupted thought signature.` };
    }
    const [call] = partsWith(turn, "functionCall");
    if (index > current && call && !call.thoughtSignature && signsCalls(exchange)) {
      const message = `Function call \`${carrier(call)}\` in the \`${index}.\` content block is missing a \`thought_signature\`.`;
      return { kind: "signature", message };
    }
  }
  return undefined;
}

function refuse(problem: Problem, model: string): HttpError {
  const error = (message: string): HttpError => ({
    status: 400,
    body: { error: { code: 400, message, status: "INVALID_ARGUMENT" } },
  });
  const overflow = (input?: number, limit?: number): HttpError =>
    error(
      `The input token count${input ? ` (${input})` : ""} exceeds the maximum number of tokens allowed${limit ? ` (${limit})` : ""}.`,
    );
  switch (problem.kind) {
    case "invalid":
    case "signature":
    case "binding":
    case "image":
      return error(problem.message);
    case "parameter":
      return error(`Invalid JSON payload received. Unknown name "${problem.name}": Cannot find field.`);
    case "bytes":
      return error(`Request payload size exceeds the limit: ${problem.limit} bytes.`);
    case "window":
      return overflow(problem.sizes?.input, problem.sizes?.limit);
    case "window-with-output":
      return overflow(problem.input + problem.output, problem.limit);
    case "output-cap":
      return error(
        `Unable to submit request because it has a maxOutputTokens value of ${problem.output} but the supported range is from 1 (inclusive) to ${problem.limit + 1} (exclusive).`,
      );
    case "string":
      return error(`${problem.path}: string too long, the maximum length is ${problem.limit}.`);
    // Gemini words both alike, and gives the delay in the body only.
    case "over-allowance":
    case "throttled": {
      const seconds = problem.waitMs / 1000;
      const quota = {
        quotaId: "GenerateContentInputTokensPerModelPerMinute",
        quotaDimensions: { model },
        quotaValue: String(problem.limit),
      };
      const details = [
        { "@type": "type.googleapis.com/google.rpc.QuotaFailure", violations: [quota] },
        { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: `${Math.ceil(seconds)}s` },
      ];
      const message = `You exceeded your current quota, please check your plan and billing details.\n* Quota exceeded for metric: generate_content_input_token_count, limit: ${problem.limit}\nPlease retry in ${seconds}s.`;
      return { status: 429, body: { error: { code: 429, message, status: "RESOURCE_EXHAUSTED", details } } };
    }
  }
}

function respond(exchange: Exchange, output: Output): Fields {
  const { issuer, model } = exchange;
  const { thinking, text, usage } = output;
  const calls: Fields[] = output.calls.map(({ id, name, input }) => ({ functionCall: { id, name, args: input } }));
  const said: Fields[] = text === undefined ? [] : [{ text }];
  const signed = calls[0] ?? said[0];
  if (signed && (thinking !== undefined || (calls.length > 0 && signsCalls(exchange)))) {
    signed.thoughtSignature = issuer.seal({ kind: "thought", model, text: carrier(signed) });
  }
  const parts = [...(thinking ? [{ text: thinking, thought: true }] : []), ...said, ...calls];
  return {
    candidates: [{ index: 0, content: { role: "model", parts }, finishReason: stopReason(output, STOPS) }],
    usageMetadata: {
      promptTokenCount: usage.input,
      candidatesTokenCount: usage.output - usage.thinking,
      totalTokenCount: usage.input + usage.output,
      ...(usage.cacheRead > 0 && { cachedContentTokenCount: usage.cacheRead }),
      ...(usage.thinking > 0 && { thoughtsTokenCount: usage.thinking }),
    },
    modelVersion: model,
    responseId: issuer.id("response"),
  };
}

function events({ candidates, usageMetadata, ...head }: Fields): Fields[] {
  const { content, finishReason } = fields(list(candidates)[0]);
  const parts = list(fields(content).parts).flatMap((part): Fields[] => {
    if (!part.text) return [part];
    const { thoughtSignature: _onlyOnTheLast, ...unsigned } = part;
    return fragments(part.text).map((text, at, all) => ({ ...(at === all.length - 1 ? part : unsigned), text }));
  });
  const chunk = (some: Fields[], ending?: Fields): Fields => ({
    ...head,
    candidates: [{ index: 0, content: { role: "model", parts: some }, ...ending }],
  });
  return [
    ...parts.slice(0, -1).map((part) => chunk([part])),
    { ...chunk(parts.slice(-1), { finishReason }), usageMetadata },
  ];
}
