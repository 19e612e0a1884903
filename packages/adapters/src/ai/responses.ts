import type { CallOptions } from "./spec.ts";

type Answer = Extract<CallOptions["prompt"][number], { role: "assistant" }>;
type Part = Answer["content"][number];

/**
 * The Responses API ties a reasoning item's id to the id of the item after it, and the provider package sends calls
 * without theirs. So an answer with a call goes back with no ids at all, and its reasoning as encrypted content alone.
 */
export function withoutItemIds(answer: Answer): Answer {
  if (!answer.content.some(({ type }) => type === "tool-call")) return answer;
  const joined: Part[] = [];
  for (const part of answer.content) {
    const last = joined.at(-1);
    // One item's summary comes as several parts, which only the id holds together.
    if (part.type === "reasoning" && last?.type === "reasoning" && idOf(part) && idOf(part) === idOf(last)) {
      const holder = optionOf(part, "reasoningEncryptedContent") ? part : last;
      joined[joined.length - 1] = { ...holder, text: `${last.text}\n\n${part.text}` };
    } else joined.push(part);
  }
  return { ...answer, content: joined.map(withoutId) };
}

function optionOf({ providerOptions = {} }: Part, name: string): unknown {
  return Object.values(providerOptions).find((options) => options[name])?.[name];
}

function idOf(part: Part): unknown {
  return optionOf(part, "itemId");
}

function withoutId(part: Part): Part {
  if (!part.providerOptions || (part.type !== "text" && part.type !== "reasoning")) return part;
  const options = Object.entries(part.providerOptions).map(([name, { itemId: _, ...rest }]) => [name, rest]);
  return { ...part, providerOptions: Object.fromEntries(options) };
}
