import type { JsonObject } from "@runledger/events";
import { objectOf, objectsOf } from "@runledger/formats";
import { ROUND_BREAK } from "../../core/converse.ts";
import type { Api, Splice } from "../api.ts";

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

function says(chunk: JsonObject): boolean {
  return partsOf(chunk).some(({ text }) => text !== "");
}

class GeminiSplice implements Splice {
  readonly #closing: JsonObject[] = [];
  #text: "none" | "this-round" | "earlier" = "none";

  push(event: JsonObject, readTool: string | undefined): JsonObject[] {
    const visible = withoutRead(event, readTool);
    const chunk = this.#setApart(visible);
    // A call comes whole, and the official client runs it on sight.
    const calls = partsOf(chunk).some(({ functionCall }) => functionCall);
    if (calls || candidateOf(chunk).finishReason || this.#closing.length > 0) {
      this.#closing.push(chunk);
      return [];
    }
    return visible === event || says(chunk) ? [chunk] : [];
  }

  #setApart(chunk: JsonObject): JsonObject {
    const parts = partsOf(chunk);
    const first = parts.find(({ text, thought }) => text && !thought);
    if (!first) return chunk;
    const follows = this.#text === "earlier";
    this.#text = "this-round";
    if (!follows) return chunk;
    return withParts(
      chunk,
      parts.map((part) => (part === first ? { ...part, text: `${ROUND_BREAK}${part.text}` } : part)),
    );
  }

  endRound(more: boolean): JsonObject[] {
    const closing = this.#closing.splice(0);
    if (this.#text === "this-round") this.#text = "earlier";
    if (!more) return closing;
    const unfinished = { finishReason: undefined, finishMessage: undefined };
    return closing.filter(says).map((chunk) => withParts(chunk, partsOf(chunk), unfinished));
  }

  fail(body: JsonObject): JsonObject {
    const error = objectOf(body.error ?? body);
    // The official client throws only if the code is an HTTP status.
    return { error: { ...error, code: typeof error.code === "number" ? error.code : 502 } };
  }
}

export const gemini: Api = {
  namesEvents: false,
  withoutRead,
  splice: () => new GeminiSplice(),
  errorBody: ({ status, code, message }) => ({
    error: {
      code: status,
      message,
      status: STATUSES[status] ?? "UNAVAILABLE",
      details: [{ "@type": "type.googleapis.com/google.rpc.ErrorInfo", reason: code, domain: "runledger" }],
    },
  }),
};
