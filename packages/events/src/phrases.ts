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

// The phrases end to end, and where each code's starts and ends. Strings are several times slower to copy from.
const TEXT = Buffer.from(PHRASES.join(""));
const [STARTS, ENDS] = [new Uint16Array(256), new Uint16Array(256)];
PHRASES.reduce((start, { length }, place) => {
  STARTS[codeAt(place)] = start;
  ENDS[codeAt(place)] = start + length;
  return start + length;
}, 0);

const lengthOf = (code: number): number => (ENDS[code] ?? 0) - (STARTS[code] ?? 0);
const isHex = (byte = 0): boolean => (byte >= 48 && byte <= 57) || (byte >= 97 && byte <= 102);
const isPrintable = (byte = 0): boolean => byte >= 32 && byte < 128;

// For each pair of bytes, a chain of the codes whose phrases start with it, longest first. One pattern of all the
// phrases takes twice as long.
const [FIRST, NEXT] = [new Uint8Array(128 * 256), new Uint8Array(256)];
for (const code of PHRASES.map((_, place) => codeAt(place)).sort((a, b) => lengthOf(a) - lengthOf(b))) {
  const pair = TEXT.readUInt16BE(STARTS[code] ?? 0);
  NEXT[code] = FIRST[pair] ?? 0;
  FIRST[pair] = code;
}

/** Where the next 64 hex digits start, or the end. It looks from the back, so most text is passed over unread. */
function nextDigest(bytes: Uint8Array, from: number): number {
  for (let start = from; start + 64 <= bytes.length; ) {
    let at = start + 63;
    while (at >= start && isHex(bytes[at])) at--;
    if (at < start) return start;
    start = at + 1;
  }
  return bytes.length;
}

/** The code of the longest phrase at `at` in the chain from `first`, or 0. */
function phraseAt(bytes: Uint8Array, at: number, first: number): number {
  for (let code = first; code !== 0; code = NEXT[code] ?? 0) {
    const start = STARTS[code] ?? 0;
    const length = lengthOf(code);
    if (at + length > bytes.length) continue;
    let same = 2;
    while (same < length && bytes[at + same] === TEXT[start + same]) same++;
    if (same === length) return code;
  }
  return 0;
}

/** Any bytes, with each phrase as one byte and each SHA-256 in binary. */
export function shorten(bytes: Buffer): Buffer {
  const { length } = bytes;
  const coded = Buffer.allocUnsafe(2 * length + 1);
  let end = 0;
  let digestAt = -1;
  for (let at = 0; at < length; ) {
    const byte = bytes[at] ?? 0;
    if (digestAt < at) digestAt = nextDigest(bytes, at);
    if (at === digestAt) {
      coded[end++] = DIGEST;
      end += coded.write(bytes.toString("latin1", at, at + 64), end, "hex");
      at += 64;
    } else if (isPrintable(byte)) {
      const first = at + 1 < length ? FIRST[(byte << 8) | (bytes[at + 1] ?? 0)] : 0;
      const code = first ? phraseAt(bytes, at, first) : 0;
      coded[end++] = code || byte;
      at += code ? lengthOf(code) : 1;
    } else {
      const [mark, last] = [end, Math.min(at + 255, length)];
      for (end += 2; at < last && !isPrintable(bytes[at]); ) coded[end++] = bytes[at++] ?? 0;
      coded[mark] = LITERAL;
      coded[mark + 1] = end - mark - 2;
    }
  }
  return coded.subarray(0, end);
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
