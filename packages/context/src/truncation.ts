// Tells a server that silently cuts prompts from one that rightly counts less than we estimate.
import { type Part, partsOf, type Usage } from "@runledger/events";
import { type Answer, editedPrompt, isCompaction } from "@runledger/formats";
import type { View } from "@runledger/projections";
import { checkpointMessages, messageFor } from "./prompt.ts";
import type { SizeEstimator } from "./size-estimator.ts";

/** Below this size a provider's fixed overheads, or ours, can explain any ratio. */
export const MIN_COMPARABLE_TOKENS = 2000;

/** Whether a provider that counted `reported` tokens of about `estimated` has probably dropped some. */
export function looksTruncated(reported: number, estimated: number): boolean {
  return reported === 0 || (estimated >= MIN_COMPARABLE_TOKENS && reported < estimated * 0.4);
}

/** Whether the count that came with the answer to `view` is too low even for the text that every provider reads. */
export function wasCut(view: View, answer: Answer & { usage?: Usage }, estimator: SizeEstimator): boolean {
  const reported = answer.usage?.inputTokens ?? 0;
  if (reported === 0 || !looksTruncated(reported, estimator.view(view).tokens) || editedPrompt(answer)) return false;
  return looksTruncated(reported, certainTokens(view, estimator));
}

/** Leaves out reasoning, which providers drop after its turn, and media and their own blocks, whose cost is a guess. */
function certainTokens({ config, checkpoint, items }: View, estimator: SizeEstimator): number {
  const compacted = items.findLastIndex(({ content }) => content.some(isCompaction));
  const opening = checkpoint && compacted === -1 ? checkpointMessages(checkpoint) : [];
  const parts = [...opening, ...items.slice(compacted + 1).map(messageFor)].flatMap((message): Part[] => [
    ...message.content,
    ...(message.role === "assistant" ? message.results.flatMap(({ content }) => content) : []),
  ]);
  let tokens = 0;
  for (const part of [...partsOf(config.system ?? []), ...parts]) {
    // Open models write their reasoning into their text, and their chat templates take it out again.
    if (part.type === "text" && part.text.includes("</think>"))
      tokens += estimator.count(part.text.slice(part.text.lastIndexOf("</think>")));
    else if (part.type === "text" || part.type === "call") tokens += estimator.part(part).tokens;
  }
  const tools = (config.tools ?? []).filter(
    (tool) => tool.type !== "opaque" && !/"defer_?loading":true/i.test(JSON.stringify(tool.native ?? {})),
  );
  // Some providers rewrite a tool's schema in a much shorter form.
  return tokens + estimator.fixed({ tools, readTool: false }).tools.tokens / 2;
}
