import type { JsonObject } from "@runledger/events";
import { objectOf, objectsOf } from "../json.ts";
import type { ReplyFormat } from "../replies/format.ts";
import { RoundJoiner } from "../replies/joiner.ts";

const STATUSES: Record<number, string> = { 400: "INVALID_ARGUMENT", 409: "ABORTED", 500: "INTERNAL" };

function candidateOf(response: JsonObject): JsonObject {
  return objectsOf(response.candidates)[0] ?? {};
}

function partsOf(response: JsonObject): JsonObject[] {
  return objectsOf(objectOf(candidateOf(response).content).parts);
}

function withParts(response: JsonObject, parts: JsonObject[], fields: JsonObject = {}): JsonObject {
  const candidate = candidateOf(response);
  return { ...response, candidates: [{ ...candidate, content: { ...objectOf(candidate.content), parts }, ...fields }] };
}

function withoutRead(response: JsonObject, readTool: string | undefined): JsonObject {
  const parts = partsOf(response);
  const kept = parts.filter(({ functionCall }) => !functionCall || objectOf(functionCall).name !== readTool);
  // The official client's chat forgets a whole answer if one of its chunks has no parts.
  return kept.length === parts.length ? response : withParts(response, kept.length > 0 ? kept : [{ text: "" }]);
}

function hasOutput(chunk: JsonObject): boolean {
  return partsOf(chunk).some(({ text }) => text !== "");
}

class GeminiJoiner extends RoundJoiner<JsonObject> {
  push(event: JsonObject, readTool: string | undefined): JsonObject[] {
    const visible = withoutRead(event, readTool);
    const chunk = this.#withBreak(visible);
    // A call comes whole, and the official client runs it on sight.
    const calls = partsOf(chunk).some(({ functionCall }) => functionCall);
    if (this.holdIfClosing(chunk, calls || candidateOf(chunk).finishReason)) return [];
    return visible === event || hasOutput(chunk) ? [chunk] : [];
  }

  #withBreak(chunk: JsonObject): JsonObject {
    const parts = partsOf(chunk);
    const first = parts.find(({ text, thought }) => text && !thought);
    const gap = first && this.breakBeforeText();
    if (!gap) return chunk;
    return withParts(
      chunk,
      parts.map((part) => (part === first ? { ...part, text: `${gap}${part.text}` } : part)),
    );
  }

  protected override outputIn(closing: JsonObject[]): JsonObject[] {
    const unfinished = { finishReason: undefined, finishMessage: undefined };
    return closing.filter(hasOutput).map((chunk) => withParts(chunk, partsOf(chunk), unfinished));
  }

  errorEvent(body: JsonObject): JsonObject {
    const error = objectOf(body.error ?? body);
    // The official client throws only if the code is an HTTP status.
    return { error: { ...error, code: typeof error.code === "number" ? error.code : 502 } };
  }
}

export const gemini: ReplyFormat = {
  namesEvents: false,
  withoutRead,
  joiner: () => new GeminiJoiner(),
  errorBody: ({ status, code, message }) => ({
    error: {
      code: status,
      message,
      status: STATUSES[status] ?? "UNAVAILABLE",
      details: [{ "@type": "type.googleapis.com/google.rpc.ErrorInfo", reason: code, domain: "runledger" }],
    },
  }),
};
