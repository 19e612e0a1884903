import {
  decodeBase64,
  encodeText,
  findNonJson,
  isJsonObject,
  type NewPart,
  type Part,
  parseJsonText,
  sha256,
  spokenText,
} from "@runledger/events";
import type { Redactor } from "../redaction/redactor.ts";

// A print stands for what a message says, and leaves out what frameworks change on the way round: cache markers,
// reasoning, item ids, and how text is split into parts.

type Content = string | readonly (Part | NewPart)[];

const EVENT_TYPES = {
  user: "user.message",
  system: "system.message",
  assistant: "model.responded",
  tool: "tool.finished",
} as const;

const CACHE_MARKERS = new Set(["cache_control", "cacheControl", "cachePoint", "prompt_cache_breakpoint"]);

/** JSON text with its keys in order, and without cache markers or the objects that held nothing else. */
export function canonical(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value) ?? "{}";
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  const fields = Object.entries(value).flatMap(([key, each]) => {
    // A schema is the application's own, and may name a parameter like a marker.
    const text = CACHE_MARKERS.has(key) ? "{}" : key === "parameters" ? sorted(each) : canonical(each);
    return text === "{}" ? [] : [`${JSON.stringify(key)}:${text}`];
  });
  return `{${fields.sort().join()}}`;
}

/** JSON text with its keys in order, and nothing left out. */
function sorted(value: unknown): string {
  const inOrder = (_key: string, each: unknown): unknown =>
    isJsonObject(each) ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1))) : each;
  return JSON.stringify(value, inOrder) ?? "{}";
}

function partText(part: Part | NewPart): string {
  switch (part.type) {
    case "text":
      return part.text;
    case "media":
      return "digest" in part
        ? part.digest
        : sha256((typeof part.data === "string" && decodeBase64(part.data)) || part.data);
    case "url":
      return part.url;
    case "opaque":
      // What is circular or too large is about to be refused.
      return findNonJson(part.data)?.message ?? canonical(part.data);
    default:
      return "";
  }
}

function fullText(content: Content): string {
  return typeof content === "string" ? content : content.map(partText).join("");
}

export function contentPrint(content: Content): string {
  return sha256(encodeText(fullText(content)));
}

/** An answer's words. Frameworks trim them and join their parts, so white space does not count. */
export function wordsOf(content: Content): string {
  return spokenText(content).replace(/\s\s*/g, "");
}

/** Prints the messages of one request after another. Most are as they were, and comparing is far cheaper than hashing. */
export class Printer {
  #last: { text: string; answer: boolean; print: string }[] = [];

  printAll(messages: readonly { role: string; content: Content }[]): string[] {
    this.#last = messages.map(({ role, content }, index) => {
      const answer = role === "assistant";
      const text = answer ? spokenText(content) : fullText(content);
      const known = this.#last[index];
      return known?.text === text && known.answer === answer
        ? known
        : { text, answer, print: contentPrint(answer ? wordsOf(text) : text) };
    });
    return this.#last.map(({ print }) => print);
  }
}

/** What a caller sent. It was recorded either as it is, or as the redaction hook changed it. */
export interface Printed {
  print: string;
  redactedPrints?: () => readonly string[];
}

export function hasPrint({ print, redactedPrints }: Printed, recorded: readonly (string | undefined)[]): boolean {
  return recorded.includes(print) || (redactedPrints?.().some((each) => recorded.includes(each)) ?? false);
}

/** Most of a history matches as it is, so the hook runs only when these are asked for. */
export function redactedPrints(
  redactor: Redactor,
  { role, content }: { role: keyof typeof EVENT_TYPES; content: Content },
): Printed["redactedPrints"] {
  if (!redactor.isActive) return undefined;
  const printOf = (form: Content): string => {
    const redacted = redactor.payload(EVENT_TYPES[role], { content: form }).content;
    return contentPrint(role === "assistant" ? wordsOf(redacted) : redacted);
  };
  let prints: string[] | undefined;
  return () => {
    // A caller may keep a streamed answer in pieces, with a secret cut in two.
    prints ??= (role === "assistant" ? [content, spokenText(content)] : [content]).map(printOf);
    return prints;
  };
}

export function argumentsPrint(text: string): string {
  try {
    return sha256(sorted(parseJsonText(text || "{}", "A call")));
  } catch {
    return sha256(text);
  }
}
