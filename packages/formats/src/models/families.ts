// Families of models, by name. A name may have a router's or a cloud's prefix.

export const CLAUDE = /claude-/;
/** Claude models whose thinking is not bound to its prefix. */
export const CLAUDE_UNBOUND = /claude-([34]|(opus|sonnet|haiku)-4|(opus|sonnet|haiku|fable|mythos)-5(?![-.]\d(?!\d)))/;
export const CLAUDE_WITHOUT_SAMPLING = /claude-(opus-4[-.][78](?!\d)|(opus|sonnet|haiku|fable|mythos)-[5-9])/;
export const CLAUDE_WITH_PREFILL = /claude-(3|(opus|sonnet|haiku)-4(?![-.][6-9](?!\d)))/;
export const CLAUDE_WITH_SYSTEM_TURNS = /claude-(opus-4[-.][89](?!\d)|(opus|sonnet|haiku|fable|mythos)-[5-9])/;
/** Names that cannot be Claude's, not even as an alias or as a cloud's name for a deployment. */
export const NOT_CLAUDE = /^(?!arn:|.*(claude|opus|sonnet|haiku|fable|mythos))./i;
/** Claude models that may think without being asked to. */
export const CLAUDE_THINKING = /claude-(opus|sonnet|haiku|fable|mythos)-[5-9]/;

export const OPENAI = /(^|\/)(gpt-|o\d)(?!oss)/;
export const OPENAI_REASONING = /(^|\/)(o\d|codex-|gpt-[5-9](?!.*-chat))/;
export const OPENAI_PLAIN = /(^|\/)(chat)?gpt-[34]/;

export const GEMINI = /gemini-/;
/** Gemini models that came before thought signatures were checked. */
export const GEMINI_UNSIGNED = /gemini-[12]\./;
export const GEMINI_THINKING = /gemini-(?!1\.|2\.0)/;

export const MISTRAL = /(mi[sx]|minis|magis|devs|codes|pix)tral/;
export const DEEPSEEK = /deepseek/;
export const SONAR = /(^|\/)sonar/;
export const WITH_OWN_IDS = /kimi|moonshot|deepseek|grok|glm/i;

const OTHERS_REASONING = /deepseek-(r|v4|flash)|gpt-oss|grok-(4|3-mini|code)|magistral|qwq|qwen3|thinking/i;

/** Whether a model may spend output tokens on reasoning although no parameter asks for it. */
export function reasonsUnasked(model: string): boolean {
  return [CLAUDE_THINKING, OPENAI_REASONING, GEMINI_THINKING, OTHERS_REASONING].some((family) => family.test(model));
}
