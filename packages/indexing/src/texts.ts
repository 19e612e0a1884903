import { type Part, partsOf, type RuntimeEvent } from "@runledger/events";

/** The types of the events that can have text to find. */
export const SEARCHED_TYPES = [
  "user.message",
  "system.message",
  "message.revised",
  "model.requested",
  "model.responded",
  "tool.started",
  "tool.finished",
  "context.compacted",
  "session.described",
] as const;

/** The fields of a provider's message that hold its structure, or bytes. */
const NOT_WORDS = /^(type|role|status|(\w+_)?id|data|file_data|encrypted_content|signature|thoughtSignature)$/;
const JSON_ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/g;

/** What a search looks through in an event. */
export function textsOf(event: RuntimeEvent): string[] {
  if (event.erased) return [];
  switch (event.type) {
    case "model.responded":
      // Its checkpoint holds the summary.
      return event.payload.purpose === "summary" ? [] : partsOf(event.payload.content).flatMap(partTexts);
    case "user.message":
    case "system.message":
    case "message.revised":
    case "tool.finished":
      return partsOf<Part>(event.payload.content).flatMap(partTexts);
    case "model.requested":
      return event.payload.unfitted ? messageTexts(event.payload.unfitted.body).flatMap(withDecoded) : [];
    case "tool.started":
      return withDecoded(event.payload.input ?? "");
    case "context.compacted":
      return [event.payload.summary];
    case "session.described":
      return [event.payload.title ?? ""];
    default:
      return [];
  }
}

/** The messages of a request that was forwarded untouched are recorded nowhere but in its body. */
export function messageTexts(body: string): string[] {
  const texts: string[] = [];
  const add = (value: unknown, key: string): void => {
    if (NOT_WORDS.test(key)) return;
    if (typeof value === "number") texts.push(String(value));
    else if (typeof value === "string") texts.push(...(/^data:[^,]*base64,/.test(value) ? [] : [value]));
    else for (const [name, each] of Object.entries(value ?? {})) add(each, name);
  };
  try {
    const { input, messages, contents, prompt } = Object(JSON.parse(body));
    add([input, messages, contents, prompt], "");
    return texts;
  } catch {
    return [body];
  }
}

export function partTexts(part: Part): string[] {
  switch (part.type) {
    case "text":
    case "reasoning":
      return withDecoded(part.text);
    case "call":
      return [...withDecoded(part.arguments), part.name];
    case "opaque":
      return withDecoded(part.text ?? "");
    case "url":
      return [part.url.startsWith("data:") ? "" : part.url, part.filename ?? ""];
    case "media":
      return [part.filename ?? ""];
  }
}

/** The text, after the same with the escapes of JSON undone. It need not be whole, as a call that was cut off is not. */
function withDecoded(text: string): string[] {
  if (!text.includes("\\") || !/^\s*[[{"]/.test(text)) return [text];
  const decoded = decode(text);
  // A string in it may be JSON too.
  return /"[[{]\s*["{]/.test(decoded) ? [decoded, decode(decoded), text] : [decoded, text];
}

function decode(text: string): string {
  return text.replace(JSON_ESCAPE, (each): string => JSON.parse(`"${each}"`));
}
