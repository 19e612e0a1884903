import { createMasker, type Masker } from "@runledger/conversation/share";
import {
  type CallPart,
  isJsonObject,
  type Json,
  type JsonObject,
  type Native,
  type Part,
  setMember,
  stringifyExact,
  type ToolDefinition,
} from "@runledger/events";
import { parseJson } from "@runledger/formats";

const MARK = /\[masked: ([^\]]{1,40})\]/g;

/** Masks secrets in a message's parts, and leaves its JSON valid and its signatures whole. */
export class Masking {
  readonly #masker: Masker | undefined;
  readonly #kinds = new Set<string>();

  /** Without a masker it changes nothing. */
  constructor(masker?: Masker) {
    this.#masker = masker;
  }

  static async create(mask = true): Promise<Masking> {
    return new Masking(mask ? await createMasker() : undefined);
  }

  get count(): number {
    return this.#masker?.count ?? 0;
  }

  get kinds(): string[] {
    return [...this.#kinds].sort();
  }

  text(text: string): string {
    const masked = this.#masker?.mask(text) ?? text;
    if (masked !== text)
      for (const [mark, kind = ""] of masked.matchAll(MARK)) if (!text.includes(mark)) this.#kinds.add(kind);
    return masked;
  }

  /** A masked copy of data whose shape is not ours. */
  json<T extends Json>(value: T): T {
    return this.#masker ? (this.#inPlace(structuredClone(value), "", isSeal) as T) : value;
  }

  native(native: Native | undefined, isTextMasked = false): Native | undefined {
    if (!native || !this.#masker) return native;
    const fields = this.json(native.fields);
    const isChanged = isTextMasked || JSON.stringify(fields) !== JSON.stringify(native.fields);
    // A signature no longer fits reasoning that was changed, and encrypted reasoning still holds the secret.
    return isChanged && holdsSeal(fields) ? undefined : { ...native, fields };
  }

  parts<P extends Part>(parts: readonly P[]): P[] {
    return parts.map((part) => (this.#masker ? (this.#part(part) as P) : part));
  }

  tool(tool: ToolDefinition): ToolDefinition {
    return this.json(tool as JsonObject) as ToolDefinition;
  }

  #part(part: Part): Part {
    if (part.type === "opaque") {
      const data = this.json(part.data);
      if (JSON.stringify(data) === JSON.stringify(part.data))
        return { ...part, text: part.text && this.text(part.text) };
      // An excerpt may have cut the secret into a piece that no rule knows.
      const text = part.text === undefined || part.text.endsWith("…]") ? undefined : this.text(part.text);
      return { ...part, data, json: undefined, text };
    }
    if (part.type === "reasoning") {
      const text = this.text(part.text);
      return { ...part, text, native: this.native(part.native, text !== part.text) };
    }
    const native = part.native && { ...part.native, fields: this.json(part.native.fields) };
    if (part.type === "text") return { ...part, text: this.text(part.text), native };
    if (part.type === "call") return { ...part, arguments: this.#arguments(part), native };
    const named = { filename: part.filename && this.text(part.filename), native };
    return part.type === "url" ? { ...part, ...named, url: this.text(part.url) } : { ...part, ...named };
  }

  /** Each string is masked by itself, so that no mask runs from one argument into the next. */
  #arguments({ arguments: written, freeform }: CallPart): string {
    const value = freeform ? undefined : parseJson(written);
    if (!isJsonObject(value)) return this.text(written);
    const before = stringifyExact(value);
    const after = stringifyExact(this.#inPlace(value, "", () => false));
    const text = after === before ? written : after;
    // This finds a secret in a name, or a private key that is an array of lines.
    const whole = this.text(text);
    return whole === text || isJsonObject(parseJson(whole)) ? whole : JSON.stringify({ masked_arguments: whole });
  }

  /** It changes `value` itself, which keeps the digits and the order of keys that were noted on it. */
  #inPlace(value: Json, name: string, isKept: typeof isSeal): Json {
    if (typeof value === "string") {
      // A name, such as `Authorization`, may be all that gives a secret away.
      const [text, prefix] = [this.text(value), `${name}: `];
      const named = name ? this.text(prefix + text) : "";
      return named.startsWith(prefix) ? named.slice(prefix.length) : text;
    }
    if (Array.isArray(value)) for (const [at, each] of value.entries()) value[at] = this.#inPlace(each, name, isKept);
    else if (isJsonObject(value)) {
      for (const [key, each] of Object.entries(value)) {
        if (each === undefined || isKept(value, key)) continue;
        const maskedKey = this.text(key);
        if (maskedKey !== key) delete value[key];
        setMember(value, maskedKey, this.#inPlace(each, maskedKey, isKept));
      }
    }
    return value;
  }
}

/** Whether a field is a provider's signature or ciphertext. Such random text can look like a key. */
function isSeal(holder: JsonObject, key: string): boolean {
  if (typeof holder[key] !== "string") return false;
  if (key === "data") return /^(redacted_thinking|reasoning\.encrypted)$/.test(String(holder.type));
  return /^((thought_?)?signature|(reasoning)?encrypted_?(content|index|stdout)|redactedData)$/i.test(key);
}

function holdsSeal(value: Json | undefined): boolean {
  if (Array.isArray(value)) return value.some(holdsSeal);
  return isJsonObject(value) && Object.keys(value).some((key) => isSeal(value, key) || holdsSeal(value[key]));
}
