// Most events are a few hundred bytes of JSON, half of it field names. Deflate takes ten times as long to set up as
// this takes to run, and finds few repeats in so little.

/** Stored bytes depend on this list: a phrase's code is its place. A new list needs a new compression tag. */
// biome-ignore format: one line for each kind of value
const PHRASES = [
  '{"type":"', ',"name":"', ',"id":"', '{"id":"', ',"seq":', '{"seq":', ',"bytes":', ',"text":"', ',"model":"', '{"model":"', ',"index":', ',"reason":"', '":{"', '":"', '","', ',"', '":', "null", "true", "false", '\\":\\"', '\\",\\"', '\\"}"}', "000000", "000",
  "anthropic", "openai-chat", "openai-responses", "gemini", "ai-sdk", "claude-", "sonnet-", "opus-", "gpt-", "toolu_", "call_", "chatcmpl-",
  '{"purpose":"agent","position":', ',"dialect":"', ',"renderer":', ',"params":', ',"tokens":', ',"hash":"', ',"max_tokens":', ',"max_completion_tokens":', ',"max_output_tokens":', ',"temperature":', ',"stream":', ',"tool_choice":',
  ',"capabilities":{"window":', ',"maxRequestBytes":', ',"maxImages":', ',"maxImageBytes":', ',"maxImageSide":', ',"manyImages":{"count":', ',"maxSide":', ',"mediaTypes":["image/jpeg","image/png","image/gif","image/webp"', ',"application/pdf"', ',"application/json"', ',"image/', ',"audio/', ',"video/', ',"text/', ',"maxCallIdLength":', ',"maxToolNameLength":', ',"dottedToolNames":', ',"maxArgumentLength":', ',"maxTextLength":', ',"maxCacheMarkers":', ',"placeCacheMarkers":', ',"cacheLifetimeMs":', ',"unsupportedParams":["', ',"renamedParams":{"max_tokens":"', ',"callsNeed":"', ',"reasoning":"', "temperature", "max_completion_tokens", "max_output_tokens", "_penalty", "logprobs",
  '{"content":', '{"content":[{"type":"text","text":"', '{"type":"text","text":"', '{"type":"reasoning","text":"', '{"type":"call","id":"', ',"arguments":"{\\"', ',"usage":{"inputTokens":', ',"outputTokens":', ',"cacheReadTokens":', ',"cacheWriteTokens":', ',"stopReason":"', ',"stopReason":"calls"', ',"origin":{"api":"', ',"origin":{"provider":"', ',"request":', '{"request":', '{"calls":', ',"native":{"dialect":"', ',"fields":{',
  ',"stop_reason":"', 'tool_use"', 'end_turn"', ',"stop_sequence":', ',"usage":{', '"input_tokens":', ',"output_tokens":', ',"cache_creation_input_tokens":', ',"cache_read_input_tokens":', ',"cache_creation":{"ephemeral_5m_input_tokens":', ',"ephemeral_1h_input_tokens":', ',"service_tier":"', '"signature":"', ',"finish_reason":"', 'tool_calls"', '"prompt_tokens', '"completion_tokens', ',"total_tokens":', '_details":{"', 'cached_tokens":', 'reasoning_tokens":', ',"system_fingerprint":', '"status":"completed"', '"encrypted_content":"', ',"finishReason":"', '"usageMetadata":{"promptTokenCount":', 'TokenCount":', '"thoughtSignature":"', '"providerMetadata":{"',
  '{"call":{"eventId":"', ',"index":0}', ',"outcome":"ok"', ',"outcome":"error"', ',"content":"', ',"content":[', ',"origin":"', '{"items":[', '{"eventId":"', ',"sha256":"', ',"reason":"stale"}', ',"reason":"oversized","keep":[[', ',"tokensBefore":', ',"tokensAfter":', ',"scale":',
  ',"role":"assistant","text":"', ',"role":"user","text":"', ',"role":"tool","archived":"', ',"stepSeq":', "[calls ", '] {\\"',
];

/** Longer input is left to deflate. */
export const MAX_PHRASED_BYTES = 2048;

/** Followed by a count, and that many bytes that stand for themselves. Printable ASCII needs no such mark. */
const LITERAL = 0;
/** Followed by 32 bytes, which stand for their lower-case hex. */
const DIGEST = 1;

/** Codes are the other bytes that are not printable ASCII: 2 to 31, then 128 on. */
const codeAt = (place: number): number => (place < 30 ? place + 2 : place + 98);
const CODES = new Map(PHRASES.map((phrase, place) => [phrase, String.fromCharCode(codeAt(place))]));

// The phrases end to end, and where each code's starts and ends. Strings are several times slower to copy from.
const TEXT = Buffer.from(PHRASES.join(""));
const [STARTS, ENDS] = [new Uint16Array(256), new Uint16Array(256)];
PHRASES.reduce((start, { length }, place) => {
  STARTS[codeAt(place)] = start;
  ENDS[codeAt(place)] = start + length;
  return start + length;
}, 0);

let pattern: RegExp | undefined;

function compile(): RegExp {
  const phrases = PHRASES.toSorted((a, b) => b.length - a.length).map((each) => each.replace(/\W/g, "\\$&"));
  return new RegExp(`[0-9a-f]{64}|${phrases.join("|")}|[^ -\\x7f]{1,255}`, "g");
}

function codeOf(found: string): string {
  const code = CODES.get(found);
  if (code) return code;
  if (/^[0-9a-f]/.test(found)) return String.fromCharCode(DIGEST) + Buffer.from(found, "hex").toString("latin1");
  return String.fromCharCode(LITERAL, found.length) + found;
}

/** Any bytes, with each phrase as one byte and each SHA-256 in binary. */
export function shorten(bytes: Buffer): Buffer {
  pattern ??= compile();
  return Buffer.from(bytes.toString("latin1").replace(pattern, codeOf), "latin1");
}

const HEX = "0123456789abcdef";
const scratch = new Uint8Array(MAX_PHRASED_BYTES);

/** Undoes {@link shorten}. */
export function lengthen(bytes: Uint8Array): Buffer {
  let end = 0;
  let at = 0;
  while (at < bytes.length) {
    const code = bytes[at++] ?? 0;
    if (code >= 32 && code < 128) scratch[end++] = code;
    else if (code === LITERAL) {
      for (let left = bytes[at++] ?? 0; left > 0; left--) scratch[end++] = bytes[at++] ?? 0;
    } else if (code === DIGEST) {
      for (let left = 32; left > 0; left--) {
        const byte = bytes[at++] ?? 0;
        scratch[end++] = HEX.charCodeAt(byte >> 4);
        scratch[end++] = HEX.charCodeAt(byte & 15);
      }
    } else {
      const last = ENDS[code];
      if (!last) throw new Error(`unknown phrase ${code}`);
      for (let index = STARTS[code] ?? 0; index < last; index++) scratch[end++] = TEXT[index] ?? 0;
    }
  }
  if (at > bytes.length || end > MAX_PHRASED_BYTES) throw new Error("malformed phrases");
  const text = Buffer.allocUnsafe(end);
  text.set(new Uint8Array(scratch.buffer, 0, end));
  return text;
}
