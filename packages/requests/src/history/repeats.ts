import type { Aligner } from "./align.ts";

/**
 * The seq of the latest prompt, if a request of new messages says nothing but that again. Its caller may have crashed
 * before it got the answer. The words are recorded and answered as new, but no tool of that turn may run twice.
 */
export function repeatedPrompt({ sent, known }: Aligner): number | undefined {
  if (sent.some(({ message }) => message.role !== "user" && message.role !== "system")) return undefined;
  const said = sent.filter(({ message }) => message.role === "user").map(({ message }) => message.fingerprint);
  const end = known.findLastIndex(({ role }) => role === "user") + 1;
  const start = known.slice(0, end).findLastIndex(({ role }) => role === "assistant") + 1;
  const prompt = known.slice(start, end).filter(({ role }) => role === "user");
  const isSame = prompt.length === said.length && prompt.every(({ recorded }, at) => recorded.fingerprint === said[at]);
  return isSame ? prompt[0]?.seq : undefined;
}
