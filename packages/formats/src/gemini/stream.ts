import type { JsonObject } from "@runledger/events";
import { fieldsUnder, objectsOf } from "../json.ts";
import { type Assembly, append, entry, listUnder, type StreamEventKind, update } from "../parsing/stream.ts";
import { camelKeys } from "./keys.ts";

interface Candidate {
  fields: JsonObject;
  parts: JsonObject[];
}

export class GeminiAssembly implements Assembly {
  readonly mayTrail = true;
  readonly #envelope: JsonObject = {};
  readonly #candidates = new Map<unknown, Candidate>();

  get complete(): boolean {
    const all = [...this.#candidates.values()];
    return this.#blocked || (all.length > 0 && all.every(({ fields }) => fields.finishReason));
  }

  get #blocked(): boolean {
    return Boolean(fieldsUnder(this.#envelope, "promptFeedback").blockReason);
  }

  push(event: JsonObject): StreamEventKind {
    // The official client adds the HTTP headers to each chunk.
    const { candidates, sdkHttpResponse: _, ...envelope } = camelKeys(event);
    update(this.#envelope, envelope);
    let kind: StreamEventKind = this.#blocked ? "end" : "preamble";
    for (const piece of objectsOf(candidates).map((each) => camelKeys(each))) {
      const { content: _content, citationMetadata, ...fields } = piece;
      const candidate = entry(this.#candidates, fields.index ?? 0, () => ({ fields: {}, parts: [] }));
      update(candidate.fields, fields);
      if (citationMetadata) addCitations(candidate.fields, fieldsUnder(piece, "citationMetadata"));
      const parts = objectsOf(fieldsUnder(piece, "content").parts).filter(
        (part) => part.text !== "" || !isPlainText(part),
      );
      for (const part of parts) addPart(candidate.parts, camelKeys(part));
      if (fields.finishReason) kind = "end";
      else if (parts.length > 0 && kind === "preamble") kind = "output";
    }
    return kind;
  }

  response(): JsonObject {
    const all = [...this.#candidates.values()].sort(
      (a, b) => Number(a.fields.index ?? 0) - Number(b.fields.index ?? 0),
    );
    if (all.length === 0 && this.#blocked) return this.#envelope;
    const candidates = (all.length > 0 ? all : [{ fields: {}, parts: [] }]).map(({ fields, parts }) => ({
      ...fields,
      content: { role: "model", parts },
    }));
    return { ...this.#envelope, candidates };
  }
}

function isPlainText(part: JsonObject): boolean {
  return typeof part.text === "string" && Object.keys(part).every((key) => key === "text" || key === "thought");
}

/** A signature closes the text that it ends. Nothing is added to a part that has one. */
function addPart(parts: JsonObject[], part: JsonObject): void {
  const last = parts.at(-1);
  const { thoughtSignature, ...unsigned } = part;
  if (last && isPlainText(last) && isPlainText(unsigned) && !last.thought === !part.thought) {
    append(last, "text", part.text);
    update(last, { thoughtSignature });
  } else parts.push(part);
}

/** Each chunk cites only its own text. */
function addCitations(candidate: JsonObject, cited: JsonObject): void {
  const all = fieldsUnder(candidate, "citationMetadata");
  for (const key of ["citations", "citationSources"]) {
    for (const citation of objectsOf(cited[key])) listUnder(all, key).push(citation);
  }
  candidate.citationMetadata = all;
}
