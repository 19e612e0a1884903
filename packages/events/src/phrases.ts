/**
 * Text that is common in events. Joined, it is the dictionary for deflate, and in the phrase coding of release 0.1.0 a
 * byte stands for each. Stored bytes depend on this list, so a new list needs a new compression tag.
 */
// biome-ignore format: one line for each kind of value
export const PHRASES = [
  '{"type":"', ',"name":"', ',"id":"', '{"id":"', ',"seq":', '{"seq":', ',"bytes":', ',"text":"', ',"model":"', '{"model":"', ',"index":', ',"reason":"', '":{"', '":"', '","', ',"', '":', "null", "true", "false", '\\":\\"', '\\",\\"', '\\"}"}', "000000", "000",
  "anthropic", "openai-chat", "openai-responses", "gemini", "ai-sdk", "claude-", "sonnet-", "opus-", "gpt-", "toolu_", "call_", "chatcmpl-",
  '{"purpose":"agent","position":', ',"dialect":"', ',"renderer":', ',"params":', ',"tokens":', ',"hash":"', ',"max_tokens":', ',"max_completion_tokens":', ',"max_output_tokens":', ',"temperature":', ',"stream":', ',"tool_choice":',
  ',"capabilities":{"window":', ',"maxRequestBytes":', ',"maxImages":', ',"maxImageBytes":', ',"maxImageSide":', ',"manyImages":{"count":', ',"maxSide":', ',"mediaTypes":["image/jpeg","image/png","image/gif","image/webp"', ',"application/pdf"', ',"application/json"', ',"image/', ',"audio/', ',"video/', ',"text/', ',"maxCallIdLength":', ',"maxToolNameLength":', ',"dottedToolNames":', ',"maxArgumentLength":', ',"maxTextLength":', ',"maxCacheMarkers":', ',"placeCacheMarkers":', ',"cacheLifetimeMs":', ',"unsupportedParams":["', ',"renamedParams":{"max_tokens":"', ',"callsNeed":"', ',"reasoning":"', "temperature", "max_completion_tokens", "max_output_tokens", "_penalty", "logprobs",
  '{"content":', '{"content":[{"type":"text","text":"', '{"type":"text","text":"', '{"type":"reasoning","text":"', '{"type":"call","id":"', ',"arguments":"{\\"', ',"usage":{"inputTokens":', ',"outputTokens":', ',"cacheReadTokens":', ',"cacheWriteTokens":', ',"stopReason":"', ',"stopReason":"calls"', ',"origin":{"api":"', ',"origin":{"provider":"', ',"request":', '{"request":', '{"calls":', ',"native":{"dialect":"', ',"fields":{',
  ',"stop_reason":"', 'tool_use"', 'end_turn"', ',"stop_sequence":', ',"usage":{', '"input_tokens":', ',"output_tokens":', ',"cache_creation_input_tokens":', ',"cache_read_input_tokens":', ',"cache_creation":{"ephemeral_5m_input_tokens":', ',"ephemeral_1h_input_tokens":', ',"service_tier":"', '"signature":"', ',"finish_reason":"', 'tool_calls"', '"prompt_tokens', '"completion_tokens', ',"total_tokens":', '_details":{"', 'cached_tokens":', 'reasoning_tokens":', ',"system_fingerprint":', '"status":"completed"', '"encrypted_content":"', ',"finishReason":"', '"usageMetadata":{"promptTokenCount":', 'TokenCount":', '"thoughtSignature":"', '"providerMetadata":{"',
  '{"call":{"eventId":"', ',"index":0}', ',"outcome":"ok"', ',"outcome":"error"', ',"content":"', ',"content":[', ',"origin":"', '{"items":[', '{"eventId":"', ',"sha256":"', ',"reason":"stale"}', ',"reason":"oversized","keep":[[', ',"tokensBefore":', ',"tokensAfter":', ',"scale":',
  ',"role":"assistant","text":"', ',"role":"user","text":"', ',"role":"tool","archived":"', ',"stepSeq":', "[calls ", '] {\\"',
];

/** The phrase coding was not used for longer text. */
export const MAX_PHRASED_BYTES = 2048;

/** Followed by a count, and that many bytes that stand for themselves. Printable ASCII needs no such mark. */
const LITERAL = 0;
/** Followed by 32 bytes, which stand for their lower-case hex. */
const DIGEST = 1;

/** Reads the phrase coding. The phrases' codes are the other bytes that are not printable: 2 to 31, then 128 on. */
export function decodePhrases(bytes: Buffer): Buffer {
  let text = "";
  let at = 0;
  const take = (count: number, encoding: BufferEncoding): string => {
    at += count;
    return bytes.toString(encoding, at - count, at);
  };
  while (at < bytes.length && text.length <= MAX_PHRASED_BYTES) {
    const code = bytes[at++] ?? 0;
    if (code === LITERAL) text += take(bytes[at++] ?? 0, "latin1");
    else if (code === DIGEST) text += take(32, "hex");
    else if (code >= 32 && code < 128) text += String.fromCharCode(code);
    else {
      const phrase = PHRASES[code < 32 ? code - 2 : code - 98];
      if (phrase === undefined) throw new Error(`unknown phrase ${code}`);
      text += phrase;
    }
  }
  // The coding was used only where it was shorter. Anything else is damage, such as plain text under the wrong tag.
  const isShorter = bytes.length < text.length;
  if (at > bytes.length || text.length > MAX_PHRASED_BYTES || !isShorter) throw new Error("malformed phrases");
  return Buffer.from(text, "latin1");
}
