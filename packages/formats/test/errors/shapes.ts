// Errors in each provider's words: [name, status, body, what the classifier should conclude].
const anthropic = (message, type = "invalid_request_error", rest = {}) => ({
  type: "error",
  error: { type, message, ...rest },
});
const openai = (message, code: unknown = null, rest = {}) => ({
  error: { message, type: "invalid_request_error", code, ...rest },
});
const tpm = (message) => openai(message, "rate_limit_exceeded", { type: "tokens" });
const google = (code, status, message, details?) => ({ error: { code, message, status, ...(details && { details }) } });
const quota = (quotaId, quotaValue, metric = "input_token_count") =>
  google(
    429,
    "RESOURCE_EXHAUSTED",
    `You exceeded your current quota, please check your plan and billing details.\n* Quota exceeded for metric: generate_content_${metric}, limit: ${quotaValue}\nPlease retry in 39.8s.`,
    [{ violations: [{ quotaId, quotaValue }] }, { retryDelay: "40s" }],
  );
const bedrock = (__type, message) => ({ __type, message });
const router = (code, message) => ({ error: { code, message } });
const vllm = (message) => ({ object: "error", type: "BadRequestError", code: 400, message });
const window = (rest) => `This model's maximum context length is 8192 tokens. However, ${rest}`;
const split = (input, output) =>
  window(`you requested ${input + output} tokens (${input} in the messages, ${output} in the completion).`);
const routed = (input, output) =>
  router(
    400,
    `This endpoint's maximum context length is 8192 tokens. However, you requested about ${input + output + 50} tokens (${input} of text input, 50 of tool input, ${output} in the output).`,
  );
const atLeast = (output) =>
  vllm(
    window(
      `you requested ${output} output tokens and your prompt contains at least ${8193 - output} input tokens, for a total of at least 8193 tokens.`,
    ),
  );
const tooLong = (param, limit) =>
  openai(
    `Invalid '${param}': string too long. Expected a string with maximum length ${limit}, but got a string with length 99999999 instead.`,
    "string_above_max_length",
    { param },
  );
const llama = (code) => ({
  error: {
    code,
    type: "exceed_context_size_error",
    message: "the request exceeds the available context size",
    n_prompt_tokens: 9000,
    n_ctx: 8192,
  },
});
const counted = google(
  400,
  "INVALID_ARGUMENT",
  "The input token count (9000) exceeds the maximum number of tokens allowed (8192).",
);
const perMinute = (what) =>
  anthropic(
    `This request would exceed the rate limit for your organization (o-1) of ${what} per minute. Please reduce the prompt length.`,
    "rate_limit_error",
  );

const overflow = { kind: "overflow" };
const sized = { kind: "overflow", limitTokens: 8192, inputTokens: 9000 };
const capped = { kind: "output-cap", limitTokens: 8192, inputTokens: 5000 };
const range = { kind: "output-cap", maxOutputTokens: 8192 };
const billing = { kind: "billing" };
const other = { kind: "other" };
const unavailable = { kind: "unavailable" };
const reasoning = { kind: "bad-state", state: "reasoning" };
const compaction = { kind: "bad-state", state: "compaction" };
const item = (itemLimits) => ({ kind: "bytes", itemLimits });

export const SHAPES: [string, number | undefined, object, object][] = [
  ["Anthropic's long prompt", 400, anthropic("prompt is too long: 9000 tokens > 8192 maximum"), sized],
  [
    "Anthropic's input plus cap",
    400,
    anthropic("input length and `max_tokens` exceed context limit: 5000 + 4000 > 8192"),
    capped,
  ],
  [
    "Anthropic's input that is too long alone",
    400,
    anthropic("input length and `max_tokens` exceed context limit: 9000 + 4000 > 8192"),
    sized,
  ],
  [
    "Anthropic's large body",
    413,
    anthropic("Request exceeds the maximum size", "request_too_large"),
    { kind: "bytes" },
  ],
  ["a heavy image", 400, anthropic("image exceeds 5 MB maximum"), item({ maxImageBytes: 3_932_160 })],
  [
    "a wide image",
    400,
    anthropic("image dimensions exceed max allowed size: 8000 pixels"),
    item({ maxImageSide: 8000 }),
  ],
  [
    "a wide image among many",
    400,
    anthropic("image dimensions exceed max allowed size for many-image requests: 2000 pixels"),
    item({ maxImageSide: 2000 }),
  ],
  ["too many images", 400, anthropic("too many images: 101 > 100 maximum"), item({ maxImages: 100 })],
  ["Anthropic's input allowance", 429, perMinute("40,000 input tokens"), { kind: "throttled", limitTokens: 40_000 }],
  ["Anthropic's output allowance", 429, perMinute("8,000 output tokens"), { kind: "throttled" }],
  ["Anthropic's request allowance", 429, perMinute("50 requests"), { kind: "throttled", perRequest: true }],
  [
    "Anthropic's extra usage",
    429,
    anthropic("Extra usage is required for long context requests.", "rate_limit_error"),
    billing,
  ],
  ["a stop for the window", undefined, { stop_reason: "model_context_window_exceeded" }, overflow],
  [
    "Chat's long messages",
    400,
    openai(window("your messages resulted in 9000 tokens."), "context_length_exceeded"),
    sized,
  ],
  [
    "Chat's configured limit",
    400,
    openai(
      "Input tokens exceed the configured limit of 8192 tokens. Your messages resulted in 9000 tokens.",
      "context_length_exceeded",
    ),
    sized,
  ],
  [
    "Responses' long input",
    400,
    openai("Your input exceeds the context window of this model.", "context_length_exceeded"),
    overflow,
  ],
  ["a known code with unknown words", 400, openai("Nope.", "context_length_exceeded"), overflow],
  ["a long text", 400, tooLong("messages[3].content", 10_485_760), item({ maxTextLength: 10_485_760 })],
  ["long arguments", 400, tooLong("input[3].arguments", 1_048_576), item({ maxArgumentLength: 1_048_576 })],
  ["a long id", 400, tooLong("input[3].id", 64), other],
  ["a long tool description", 400, tooLong("tools[0].function.description", 1024), other],
  [
    "OpenAI's request over the allowance",
    429,
    tpm("Request too large for m on tokens per min (TPM): Limit 30000, Requested 45000."),
    { kind: "over-allowance", limitTokens: 30_000, inputTokens: 45_000 },
  ],
  [
    "OpenAI's spent allowance",
    undefined,
    tpm(
      "Rate limit reached for m on tokens per min (TPM): Limit 30000, Used 25000, Requested 10000. Please try again in 9.816s.",
    ),
    { kind: "throttled", limitTokens: 30_000, inputTokens: 10_000, retryAfterMs: 9816 },
  ],
  [
    "OpenAI's request allowance",
    429,
    openai(
      "Rate limit reached for m on requests per min (RPM): Limit 3, Used 3, Requested 1. Please try again in 20ms.",
      "rate_limit_exceeded",
    ),
    { kind: "throttled", perRequest: true, retryAfterMs: 20 },
  ],
  [
    "OpenAI's spent balance",
    429,
    openai("You exceeded your current quota, please check your plan and billing details.", "insufficient_quota"),
    billing,
  ],
  ["Gemini's long input", 400, counted, sized],
  ["Gemini's long input in an array", 400, [counted], sized],
  [
    "Gemini's token quota",
    429,
    quota("GenerateContentInputTokensPerModelPerMinute-FreeTier", "250000"),
    { kind: "throttled", limitTokens: 250_000, retryAfterMs: 40_000 },
  ],
  [
    "Gemini's request quota",
    429,
    quota("GenerateRequestsPerMinutePerProjectPerModel", "10", "requests"),
    { kind: "throttled", perRequest: true, retryAfterMs: 40_000 },
  ],
  [
    "Gemini's daily quota",
    429,
    quota("GenerateRequestsPerDayPerProjectPerModel", "50", "requests"),
    { ...billing, retryAfterMs: 40_000 },
  ],
  [
    "Gemini's quota of zero",
    429,
    quota("GenerateContentInputTokensPerModelPerMinute-FreeTier", "0"),
    { ...billing, retryAfterMs: 40_000 },
  ],
  [
    "Vertex's exhaustion",
    429,
    google(429, "RESOURCE_EXHAUSTED", "Resource exhausted. Please try again later."),
    { kind: "throttled" },
  ],
  [
    "Gemini's large body",
    400,
    google(400, "INVALID_ARGUMENT", "Request payload size exceeds the limit: 20971520 bytes."),
    { kind: "bytes", limitBytes: 20_971_520 },
  ],
  [
    "Bedrock's long input",
    400,
    bedrock("ValidationException", "The model returned the following errors: Input is too long for requested model."),
    overflow,
  ],
  [
    "Bedrock's long input in a stream",
    undefined,
    { validationException: { message: "Input is too long for requested model." } },
    overflow,
  ],
  [
    "Bedrock's large body",
    400,
    bedrock(
      "ValidationException",
      "Value at 'body' failed to satisfy constraint: Member must have length less than or equal to 25000000",
    ),
    { kind: "bytes", limitBytes: 25_000_000 },
  ],
  [
    "Bedrock's throttling",
    429,
    bedrock("ThrottlingException", "Too many tokens, please wait before trying again."),
    { kind: "throttled" },
  ],
  [
    "Bedrock's daily quota",
    429,
    bedrock("ThrottlingException", "Too many tokens per day, please wait before trying again."),
    billing,
  ],
  ["OpenRouter's long input", 400, routed(8950, 100), sized],
  ["OpenRouter's input plus cap", 400, routed(4950, 4000), capped],
  [
    "OpenRouter's credits",
    402,
    router(
      402,
      "This request requires more credits, or fewer max_tokens. You requested up to 9000 tokens, but can only afford 80.",
    ),
    billing,
  ],
  ["OpenRouter's key limit", undefined, { error: { message: "Prompt tokens limit exceeded: 9000 > 8192." } }, billing],
  [
    "an error that OpenRouter passes on",
    400,
    { error: { code: 400, message: "Provider returned error", metadata: { raw: JSON.stringify(counted) } } },
    sized,
  ],
  ["older vLLM's long input", 400, vllm(split(9000, 100)), sized],
  ["older vLLM's input plus cap", 400, vllm(split(5000, 4000)), capped],
  ["newer vLLM's lower bound", 400, atLeast(4000), { kind: "output-cap", limitTokens: 8192 }],
  ["newer vLLM's lower bound that fills the window", 400, atLeast(1), { kind: "overflow", limitTokens: 8192 }],
  ["llama.cpp's 400", 400, llama(400), sized],
  ["llama.cpp's 500", 500, llama(500), sized],
  [
    "Ollama's excess",
    400,
    { error: "prompt too long; exceeded max context length by 808 tokens" },
    { kind: "overflow", excessTokens: 808 },
  ],
  [
    "Mistral's long prompt",
    400,
    {
      object: "error",
      type: "invalid_request_invalid_args",
      code: "3051",
      message: "Prompt contains 9000 tokens and 0 draft tokens, too large for model with 8192 maximum context length",
    },
    sized,
  ],
  [
    "Groq's long messages",
    400,
    openai("Please reduce the length of the messages or completion.", "context_length_exceeded"),
    overflow,
  ],
  [
    "Groq's 413",
    413,
    tpm(
      "Request too large for model `m` on tokens per minute (TPM): Limit 6000, Requested 9000, please reduce your message size. Upgrade under settings/billing.",
    ),
    { kind: "over-allowance", limitTokens: 6000, inputTokens: 9000 },
  ],
  [
    "Groq's spent allowance",
    undefined,
    tpm("Rate limit reached for model `m`: Limit 6000, Used 5000, Requested 2000. Please try again in 1m4.77s."),
    { kind: "throttled", limitTokens: 6000, inputTokens: 2000, retryAfterMs: 64_770 },
  ],
  [
    "xAI's long prompt",
    400,
    { error: "This model's maximum prompt length is 8192 but the request contains 9000 tokens." },
    sized,
  ],
  ["DeepSeek's input plus cap", 400, openai(split(5000, 4000), "invalid_request_error"), capped],
  ["DeepSeek's cap", 400, openai("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"), range],
  ["DashScope's cap", 400, openai("Range of max_tokens should be [1, 8192]"), range],
  [
    "Bedrock's cap",
    400,
    bedrock("ValidationException", "The maximum tokens you requested exceed the model limit of 8192"),
    range,
  ],
  [
    "Mistral's cap",
    422,
    {
      object: "error",
      message: { detail: [{ loc: ["body", "max_tokens"], msg: "Input should be less than or equal to 8192" }] },
    },
    range,
  ],
  [
    "a 401 about context",
    401,
    openai("Your plan supports only 256K context"),
    { kind: "overflow", limitTokens: 256_000 },
  ],
  ...[
    "Context size has been exceeded.",
    "Your request exceeded model token limit",
    "The number of tokens to keep from the initial prompt is greater than the context length",
    "invalid params, context window exceeds limit",
    "the input length exceeds the context length",
    "Prompt exceeds max length",
  ].map((message) => [message, 400, openai(message), overflow] as const),
  ...[
    "The input (9000 tokens) is longer than the model's context length (8192 tokens).",
    "Input length (9000) exceeds model's maximum context length (8192).",
    "Input length 9000 exceeds the maximum allowed input length of 8192 tokens.",
    "Your request exceeded model token limit: 8192 (requested: 9000)",
    "prompt token count of 9000 exceeds the limit of 8192",
    "Prompt has 9000 tokens, but the configured context size is 8192 tokens",
    "Input validation error: `inputs` must have less than 8192 tokens. Given: 9000",
    "Please reduce the length of the messages or completion. Current length is 9000 while limit is 8192",
  ].map((message) => [message, 400, openai(message), sized] as const),
  ...[
    "Requested token count exceeds the model's maximum context length of 8192 tokens. You requested a total of 9000 tokens: 5000 tokens from the input messages and 4000 tokens for the completion.",
    "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8192. Given: 5000 `inputs` tokens and 4000 `max_new_tokens`",
  ].map((message) => [message, 400, openai(message), capped] as const),
  ...[
    "messages[0]: unknown variant `image_url`, expected `text`",
    "No endpoints found that support image input",
    "Invalid content type. image_url is only supported by certain models.",
    "Model do not support image input.",
    "Image input is not enabled for this model",
    "qwen is not a multimodal model",
    "At most 0 image(s) may be provided in one request.",
  ].map((message) => [message, 400, openai(message), { kind: "media", mediaKind: "image" }] as const),
  ...[
    "Could not process image",
    "Unable to process input image.",
    "Invalid image data URL in messages[0].content[1].image_url.url",
    "The PDF specified was not valid.",
    "Cannot fetch content from the provided URL.",
  ].map((message) => [message, 400, openai(message), { kind: "media" }] as const),
  ["a bad key", 401, openai("Incorrect API key provided", "invalid_api_key"), other],
  [
    "a bad AWS signature",
    403,
    bedrock("InvalidSignatureException", "The request signature we calculated does not match"),
    other,
  ],
  ["an overloaded server", 529, anthropic("Overloaded", "overloaded_error"), unavailable],
  ["a server's error", 500, openai("Sorry.", "server_error"), unavailable],
  ["a bad signature", 400, anthropic("messages.1.content.0: Invalid `signature` in `thinking` block"), reasoning],
  [
    "a broken binding",
    400,
    anthropic("messages.1.content.0: The block is bound to a different conversation."),
    reasoning,
  ],
  ["a bad thought signature", 400, google(400, "INVALID_ARGUMENT", "Corrupted thought signature."), reasoning],
  [
    "a lone reasoning item",
    400,
    openai("Item 'rs_1' of type 'reasoning' was provided without its required following item."),
    reasoning,
  ],
  [
    "refused encrypted content",
    400,
    openai("The encrypted content for input[2] could not be verified.", "invalid_encrypted_content"),
    { kind: "bad-state" },
  ],
  [
    "a refused compaction item",
    400,
    openai("The encrypted content for item cmp_1 could not be verified.", "invalid_encrypted_content"),
    compaction,
  ],
  [
    "a refused compaction block",
    400,
    anthropic("Refused.", undefined, { details: { error_code: "compaction_signature_invalid" } }),
    compaction,
  ],
  [
    "compaction that is down",
    400,
    anthropic("Later.", undefined, { details: { error_code: "compaction_unavailable" } }),
    unavailable,
  ],
];
