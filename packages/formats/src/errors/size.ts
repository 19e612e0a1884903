import { type Evidence, numberIn } from "./evidence.ts";
import type { Verdict } from "./failure.ts";

/** A field with a lower length limit than this is an id or a name, so shortening the context does not help. */
const MIN_TEXT_LIMIT = 256;

export function image({ text }: Evidence): Verdict | undefined {
  const megabytes = /image exceeds ([\d.]+) ?MB/i.exec(text)?.[1];
  if (megabytes !== undefined) {
    // The limit is on the base64 text.
    const encoded = numberIn(text, /bytes > # bytes/) ?? Number(megabytes) * 2 ** 20;
    return { kind: "bytes", itemLimits: { maxImageBytes: Math.floor(encoded / 4) * 3 } };
  }
  const maxImageSide = numberIn(text, /(?:max allowed size|many-image requests): # pixels/);
  if (maxImageSide !== undefined) return { kind: "bytes", itemLimits: { maxImageSide } };
  const maxImages = numberIn(
    text,
    /too many images[^\n]{0,40}(?:>|maximum allowed:) #/,
    /too much media[^\n]{0,60}images > #/,
    /(?:maximum of|at most) # image/,
    /maximum number of images \(#\)/,
  );
  if (maxImages !== undefined) return { kind: "bytes", itemLimits: { maxImages } };
  return /too many images|image dimensions exceed|image (is )?too large/i.test(text) ? { kind: "bytes" } : undefined;
}

export function longField({ codes, text, facts }: Evidence): Verdict | undefined {
  const named = /([\w.[\]]{1,200})'?: string (?:too long|should have at most)/i.exec(text);
  if (!named && !/^string_above_max_length$/m.test(codes)) return undefined;
  const path = named?.[1] ?? facts.get("param") ?? "";
  const limit = numberIn(text, /maximum length (?:is )?#/, /at most # characters/);
  if (/(\b|_)(id|name|description)$|^tools\b/.test(path) || (limit ?? MIN_TEXT_LIMIT) < MIN_TEXT_LIMIT)
    return { kind: "other" };
  if (limit === undefined || /(url|data)$/.test(path)) return { kind: "bytes" };
  const itemLimits = /(arguments|\.input)$/.test(path) ? { maxArgumentLength: limit } : { maxTextLength: limit };
  return { kind: "bytes", itemLimits };
}

export function largeBody({ codes, text }: Evidence): Verdict | undefined {
  const limitBytes = numberIn(
    text,
    /payload size exceeds the limit: # bytes/,
    /at 'body' failed to satisfy constraint: Member must have length less than or equal to #/,
  );
  const worded =
    /^request_too_large$/m.test(codes) || /request exceeds the maximum (size|allowed number of bytes)/i.test(text);
  return limitBytes !== undefined || worded ? { kind: "bytes", limitBytes } : undefined;
}

/** A 413 that nothing else explains. Cerebras reports an overflow as one with no body. */
export function bare413({ status, bodiless, text }: Evidence): Verdict | undefined {
  if (status !== 413) return undefined;
  return { kind: bodiless || text === "" || text.includes("(no body)") ? "overflow" : "bytes" };
}

export function outputRange({ text, facts }: Evidence): Verdict | undefined {
  const exclusive = numberIn(text, /maxOutputTokens value[^\n]{0,100} to # \(exclusive\)/);
  const aboutCap = /max_(completion_|output_)?tokens/.test(`${facts.get("param")} ${text}`);
  const maxOutputTokens =
    exclusive === undefined
      ? numberIn(
          text,
          /range of max_tokens (?:is|should be) \[\d+, ?#\]/,
          /maximum tokens you requested exceeds? the model limit of #/,
          /> #, which is the maximum allowed number of output tokens/,
          /supports at most # completion tokens/,
          ...(aboutCap ? [/(?:less than or equal to|Expected a value <=) `?#/] : []),
        )
      : exclusive - 1;
  return maxOutputTokens === undefined ? undefined : { kind: "output-cap", maxOutputTokens };
}

function windowIn(text: string): number | undefined {
  const thousands = numberIn(text, /supports only #K context/);
  if (thousands !== undefined) return thousands * 1000;
  return numberIn(
    text,
    /maximum (?:context|prompt) length (?:is|of) \(?#/,
    /tokens > # maximum/,
    /context limit: \d+ \+ \d+ > #/,
    /configured limit of # tokens/,
    /maximum number of tokens allowed \(?#/,
    /model with # maximum context length/,
    /available context size \(# tokens/,
    /model's (?:maximum )?context (?:length|window|limit) (?:of |is )?\(?#/,
    /context (?:length of only|size is) # tokens/,
    /maximum (?:allowed (?:input )?|model )length (?:of )?\(?#/,
    /model token limit:? #/,
    /token count of \d+ exceeds the limit of #/,
    /range of input length should be \[\d+, ?#\]/,
    /`max_new_tokens` must be <= #/,
    /`inputs` must have less than # tokens/,
    /while limit is #/,
    /n_ctx: #/,
  );
}

/** The input and the output cap are too much together. */
export function inputPlusOutput({ text }: Evidence): Verdict | undefined {
  const limitTokens = windowIn(text);
  const output = numberIn(
    text,
    /context limit: \d+ \+ #/,
    /# (?:tokens )?(?:in|for) the (?:completion|output)\b/,
    /and # `max_new_tokens`/,
    /requested # output tokens/,
    /tokens'? is too large: #/,
  );
  if (limitTokens === undefined || output === undefined) return undefined;
  const total = numberIn(text, /you requested (?:about |a total of )?# tokens/);
  // The total also covers tools and images, which are listed apart from the messages.
  const inputTokens =
    total === undefined
      ? numberIn(text, /context limit: # \+/, /(?:has|contains) # input tokens/, /given: # `inputs`/)
      : total - output;
  const least = inputTokens ?? numberIn(text, /at least # input tokens/) ?? 0;
  return { kind: output > 0 && least < limitTokens ? "output-cap" : "overflow", limitTokens, inputTokens };
}

const OVERFLOW_CODES = /context_?(length|window)_?exceeded|^exceed_context_size_error$|context_?overflow/im;
const OVERFLOW_WORDS = new RegExp(
  [
    /(prompt|input) (is )?too long|maximum (context|prompt) length|reduce the length of the messages/,
    /(exceed(s|ed)?|(longer|greater|larger) than) (the )?(model'?s? |available |max(imum)? )*(context (window|size|length|limit)|token limit|model length)/,
    /context[ _](size|window|length|limit)[ _](has been |was |is )?exceed/,
    /input tokens exceed the configured limit|(input|prompt) token count[^\n]{0,30} exceeds the (maximum|limit)/,
    /input length[^\n]{0,30} exceeds the maximum|range of input length should be|prompt exceeds max(imum)? length/,
    /supports only \d+K context|but the configured context size is|context length of only \d|n_keep: \d+ ?>= n_ctx/,
    /`inputs` (must have less than|tokens \+ `max_new_tokens` must be)|too many (input tokens|tokens: (the )?total)/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "i",
);

export function overflow({ codes, text, facts }: Evidence): Verdict | undefined {
  if (!OVERFLOW_CODES.test(codes) && !OVERFLOW_WORDS.test(text)) return undefined;
  const fact = (name: string): number | undefined => numberIn(facts.get(name) ?? "", /^#$/);
  return {
    kind: "overflow",
    limitTokens: fact("n_ctx") ?? windowIn(text),
    inputTokens:
      fact("n_prompt_tokens") ??
      numberIn(
        text,
        /too long: # tokens/,
        /resulted in # tokens/,
        /input token count \(#\)/,
        /(?:prompt|request) (?:contains|has) # (?:input )?tokens/,
        /you requested (?:about )?# tokens/,
        /(?:request|input|input length) \(#(?: tokens)?\)/,
        /(?:input length|prompt token count of|current length is|given:) #/,
        /\(requested: #\)/,
      ),
    excessTokens: numberIn(text, /exceeded max context length by # tokens/),
  };
}
