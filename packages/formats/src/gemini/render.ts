import type { Content, FunctionDeclaration, Tool, Part as WirePart } from "@google/genai";
import {
  type CallPart,
  type ContentPart,
  isJsonObject,
  type JsonObject,
  type MediaPart,
  type Part,
  type UrlPart,
} from "@runledger/events";
import { fieldsUnder, parseJson, pick } from "../json.ts";
import type { AssistantMessage, InputMessage, Prompt, ToolResult } from "../prompt.ts";
import { asText, joinedText, parameters, verbatim } from "../repair/body.ts";
import { argumentsObject, CallIds, cleanParsed, emptyResult, resultAt } from "../repair/calls.ts";
import { base64Of } from "../repair/media.ts";
import { nativeFields, opaqueData, readsState, replaysReasoning } from "../repair/native.ts";
import { cleanText, visibleText } from "../repair/text.ts";
import { calledName, renderTools } from "../repair/tools.ts";
import { promptEveryAnswer, systemAsUser } from "../repair/turns.ts";
import type { RenderTarget } from "../target.ts";
import { type GeminiBody, STAND_IN_SIGNATURE } from "./body.ts";
import { camelKeys } from "./keys.ts";
import { declare } from "./tools.ts";

const DIALECT = "gemini";

/**
 * Kinds of part that the renderer validates itself. An opaque part may not be one, or it would skip those checks.
 * Inline data is opaque only if it could not be decoded.
 */
const RULED_KEYS = ["text", "functionCall", "functionResponse", "inlineData"];
const PART_FIELDS = ["partMetadata", "mediaResolution", "videoMetadata", "mediaProcessing", "speechMetadata"];

interface Turn {
  role: "user" | "assistant" | "tool";
  content: Content & { parts: WirePart[] };
}

function turnOf(role: Turn["role"], parts: WirePart[]): Turn {
  return { role, content: { role: role === "assistant" ? "model" : "user", parts } };
}

export function render(prompt: Prompt, target: RenderTarget): GeminiBody {
  // The URL names the model and asks for a stream.
  const { model: _model, stream: _stream, ...params } = parameters({ ...target, params: camelKeys(target.params) });
  const ids = new CallIds(DIALECT, target);
  const system = prompt.system.flatMap(textParts);
  const tools = toolsOf(prompt, target);
  const turns = prompt.messages
    .flatMap((message) =>
      message.role === "assistant" ? answerTurns(message, target, ids) : [inputTurn(message, target)],
    )
    .filter(({ content }) => content.parts.length > 0);
  return {
    ...params,
    ...(system.length > 0 && { systemInstruction: { parts: system } }),
    ...(tools.length > 0 && { tools }),
    contents: promptEveryAnswer(turns, (text) => turnOf("user", [{ text }]), target).map(({ content }) => content),
  };
}

function toolsOf({ tools }: Prompt, { capabilities }: RenderTarget): Tool[] {
  const rendered = (opaque: boolean): JsonObject[] =>
    renderTools(
      DIALECT,
      tools.filter((tool) => (tool.type === "opaque") === opaque),
      capabilities,
      declare,
    );
  const functionDeclarations = rendered(false).map(verbatim<FunctionDeclaration>);
  return [
    ...(functionDeclarations.length > 0 ? [{ functionDeclarations }] : []),
    ...rendered(true).map(verbatim<Tool>),
  ];
}

function textParts(part: ContentPart): WirePart[] {
  const text = asText(part);
  return text === undefined
    ? []
    : [{ text, ...(part.type === "text" && pick(nativeFields(DIALECT, part), PART_FIELDS)) }];
}

function contentParts(part: ContentPart, target: RenderTarget): WirePart[] {
  if (part.type === "text") return textParts(part);
  if (part.type !== "opaque") return [mediaPart(part, target)];
  const data = opaqueData(DIALECT, part);
  // A part holds its data in an object, under a key that names its kind.
  const isPart = data && (data.thoughtSignature || Object.values(data).some(isJsonObject));
  const sendable = isPart && !RULED_KEYS.some((key) => key in data);
  return sendable ? [verbatim(data)] : textParts(part);
}

function mediaPart(part: MediaPart | UrlPart, target: RenderTarget): WirePart {
  const fields = nativeFields(DIALECT, part);
  const outer = pick(fields, PART_FIELDS);
  if (part.type === "media") {
    return {
      inlineData: { ...fieldsUnder(fields, "inlineData"), mimeType: part.mediaType, data: base64Of(part, target) },
      ...outer,
    };
  }
  // The API needs a type, and a link to an image often comes without one.
  const guessed = `image/${/\.(png|webp)([?#]|$)/i.exec(part.url)?.[1]?.toLowerCase() ?? "jpeg"}`;
  const mimeType = part.mediaType === undefined || part.mediaType === "image/*" ? guessed : part.mediaType;
  return { fileData: { ...fieldsUnder(fields, "fileData"), mimeType, fileUri: part.url }, ...outer };
}

function inputTurn({ role, content }: InputMessage, target: RenderTarget): Turn {
  if (role === "user")
    return turnOf(
      role,
      content.flatMap((part) => contentParts(part, target)),
    );
  return turnOf(
    "user",
    content.flatMap(textParts).map(({ text = "" }) => ({ text: systemAsUser(text) })),
  );
}

function answerTurns(message: AssistantMessage, target: RenderTarget, ids: CallIds): Turn[] {
  const isOwn = readsState(target, message);
  const thinks = replaysReasoning(target, message);
  const results: WirePart[] = [];
  const attached: WirePart[] = [];
  const parts = message.content.flatMap((part): WirePart[] => {
    if (part.type === "opaque") return isOwn ? contentParts(part, target) : textParts(part);
    const signed = thinks ? signatureOf(part) : {};
    if (part.type === "call") {
      const functionCall = functionCallOf(part, message, target, ids);
      // Only the current turn is checked. Taking the stand-in away when the turn ends would change the prefix.
      const standIn = results.length === 0 && target.capabilities.callsNeed === "signature";
      results.push(resultPart(functionCall, resultAt(message, results.length), attached, target));
      return [{ functionCall, ...(standIn && { thoughtSignature: STAND_IN_SIGNATURE }), ...signed }];
    }
    if (part.type === "reasoning") {
      const sendable =
        thinks && part.native?.dialect === DIALECT && (signed.thoughtSignature || visibleText(part.text));
      return sendable ? [{ text: cleanText(part.text), thought: true, ...signed }] : [];
    }
    const [shown] = contentParts(part, target);
    // A stream ends with the signature on a part of its own, with no text.
    if (!shown) return signed.thoughtSignature ? [{ text: "", ...signed }] : [];
    return [{ ...shown, ...pick(nativeFields(DIALECT, part), ["thought"]), ...signed }];
  });
  if (parts.every((part) => part.thought || part.text === "")) return [];
  return [turnOf("assistant", parts), turnOf("tool", results), turnOf("user", attached)];
}

function signatureOf(part: Exclude<Part, { type: "opaque" }>): Pick<WirePart, "thoughtSignature"> {
  const { thoughtSignature } = nativeFields(DIALECT, part);
  return typeof thoughtSignature === "string" && thoughtSignature ? { thoughtSignature } : {};
}

/** A call without an id gets none, because not every route takes one. */
function functionCallOf(
  call: CallPart,
  message: AssistantMessage,
  target: RenderTarget,
  ids: CallIds,
): { id?: string; name: string; args: JsonObject } {
  const name = calledName(call, target);
  return { ...(call.id !== undefined && { id: ids.assign(call, message) }), name, args: argumentsObject(call) };
}

/** Only some models take media inside a result. Any that did not come that way go to `attached`, for the next turn. */
function resultPart(
  { id, name }: { id?: string; name: string },
  result: ToolResult,
  attached: WirePart[],
  target: RenderTarget,
): WirePart {
  const fields = nativeFields(DIALECT, result);
  const media: WirePart[] = [];
  const said = result.content.flatMap((part): ContentPart[] => {
    const [shown] = contentParts(part, target);
    if (!shown || shown.text !== undefined) return [part];
    if (fields.holdsMedia) {
      media.push(shown);
      return [];
    }
    const label = `Attachment ${attached.length / 2 + 1}`;
    attached.push({ text: `[${label}, from the result of ${name}:]` }, shown);
    return [{ type: "text", text: `[${label} follows in the next user message.]` }];
  });
  const text = joinedText(said, target) || emptyResult(result, target);
  // A result that was shortened is no longer the object that it was.
  const whole = fields.json ? parseJson(text) : undefined;
  const response = isJsonObject(whole)
    ? cleanParsed(whole, text)
    : { [result.outcome === "ok" ? "output" : "error"]: text };
  return {
    functionResponse: {
      ...fieldsUnder(fields, "functionResponse"),
      ...(id !== undefined && { id }),
      name,
      response,
      ...(media.length > 0 && { parts: media }),
    },
  };
}
