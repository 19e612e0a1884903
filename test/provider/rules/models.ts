// What a model's name tells about the server behind it. A name that is not known gets the strictest rules.

import { type Fields, matches } from "./checks.ts";

export const isOpenAi = ({ model }: Fields): boolean => matches(model, /^(gpt-(?!oss)|o\d)/);

/** Whether the model is served by someone who only imitates OpenAI's API. */
export const isCompatible = ({ model }: Fields): boolean => matches(model, /\/|tral|kimi|deepseek|glm|grok/i);

export const isMistral = ({ model }: Fields): boolean => matches(model, /tral/);

/** Whether the model is a Claude from before version 4.`minor`. */
export function isClaudeBefore({ model }: Fields, minor: number): boolean {
  const [, major, own = 0] = /claude-(?:[a-z]+-)?(\d)(?:[-.](\d)(?!\d))?/.exec(String(model)) ?? [];
  return Number(major) < 4 || (Number(major) === 4 && Number(own) < minor);
}
