import { archiveRef, checkpointMessages, fixedOf, historyRef, messageFor, readOffer } from "@runledger/context";
import { callsOf, type Part, textOf, yielding } from "@runledger/events";
import type { Message, Prompt, ToolResult } from "@runledger/formats";
import {
  type AppliedCheckpoint,
  answerText,
  type Item,
  memoize,
  type Result,
  type Step,
  type View,
} from "@runledger/projections";
import { ESTIMATOR } from "./survey.ts";
import type { Block } from "./types.ts";

/** A block with all of its text. */
export type Whole = Omit<Block, "length" | "change" | "before">;

const EMPTY: Message = { role: "assistant", content: [], results: [] };

const weigh = (message: Message): number => ESTIMATOR.message(message).tokens;
const isMedia = ({ type }: Part): boolean => type === "media" || type === "url";

/** The blocks of a view's prompt, in order. Their tokens add up to the estimate of the whole. */
export async function blocksOf(view: View): Promise<Whole[]> {
  const blocks = [...fixedBlocks(view), ...(view.checkpoint ? checkpointBlocks(view.checkpoint) : [])];
  for await (const item of yielding(view.items)) blocks.push(...itemBlocks(item));
  return blocks;
}

/** The blocks of a request for a summary, whose text comes from many events. */
export function summaryBlocks({ system, messages }: Prompt): Whole[] {
  const tokens = weigh({ role: "system", content: system });
  return [
    { key: "system", kind: "system", role: "system", text: textOf(system), tokens },
    ...messages.map((message, index): Whole => {
      return { key: `request/${index}`, kind: "text", role: "user", text: wordsOf(message), tokens: weigh(message) };
    }),
  ];
}

function fixedBlocks(view: View): Whole[] {
  const { systemSeq } = view;
  const { config } = readOffer(view);
  const { system, tools } = fixedOf(config);
  const { tokens } = ESTIMATOR.fixed(config).system;
  const taken = new Set<string>();
  return [
    { key: "system", kind: "system", role: "system", seq: systemSeq || undefined, text: textOf(system), tokens },
    ...tools.map((tool, index): Whole => {
      const named = `tool/${tool.name ?? ""}`;
      const key = taken.has(named) ? `${named}/${index}` : named;
      taken.add(key);
      const { tokens } = ESTIMATOR.fixed({ tools: [tool], readTool: false }).tools;
      const text = JSON.stringify(tool, null, 2);
      return { key, kind: "tool-definition", role: "system", name: tool.name, text, tokens };
    }),
  ];
}

function checkpointBlocks(checkpoint: AppliedCheckpoint): Whole[] {
  const { seq, throughSeq, state, kept } = checkpoint;
  const [summary = EMPTY, ...verbatim] = checkpointMessages(checkpoint);
  const tokens = weigh(summary);
  const ref = historyRef(1, throughSeq);
  const blocks: Whole[] = [{ key: "summary", kind: "summary", role: "user", seq, text: wordsOf(summary), tokens, ref }];
  if (state) {
    const rest = ESTIMATOR.checkpoint(checkpoint).summary.tokens - tokens;
    blocks.unshift({
      key: "state",
      kind: "opaque",
      role: "user",
      seq,
      text: JSON.stringify(state.items),
      tokens: rest,
    });
  }
  return [...blocks, ...kept.map((item, index): Whole => ({ ...wholeMessage(item, verbatim[index]), kept: true }))];
}

export const itemBlocks = memoize((item: Item): Whole[] =>
  item.kind === "step" ? stepBlocks(item) : [wholeMessage(item)],
);

/** A result as it was recorded, without the label that the model is shown when one comes late. */
export function resultBlock(result: Result, name: string | undefined): Whole {
  const block = wholeMessage(result, { role: "user", content: result.content });
  return { ...block, name, ref: archiveRef(result.id) };
}

function wordsOf(message: Message): string {
  return message.role === "assistant" ? answerText(message.content) : textOf(message.content);
}

/** One block for a message, so that its key holds when a prune changes its parts. */
function wholeMessage(item: Item, message = messageFor(item)): Whole {
  const { seq, erased } = item;
  const common = { key: String(seq), seq, text: wordsOf(message), tokens: weigh(message), erased };
  if (item.kind === "step") return { ...common, kind: "text", role: "assistant" };
  const placeholder = item.hidden || item.mediaRetired ? true : undefined;
  // Link to the archive, not to a ref that a page of Read names: that ref's content may have changed since.
  const ref = placeholder || item.content.some(({ type }) => type === "media") ? archiveRef(item.id) : undefined;
  if (item.kind === "result")
    return { ...common, kind: "result", role: "tool", name: item.name, outcome: item.outcome, placeholder, ref };
  const kind = message.content.length > 0 && message.content.every(isMedia) ? "media" : "text";
  return { ...common, kind, role: item.kind, placeholder, ref };
}

function stepBlocks(step: Step): Whole[] {
  const message = messageFor(step);
  const { seq, erased } = step;
  // An answer with no parts is still a message, and has a cost.
  const parts: readonly Part[] = message.content.length > 0 ? message.content : [{ type: "text", text: "" }];
  const blocks = parts.map((part, index): Whole => {
    const common = {
      key: `${seq}/${index}`,
      role: "assistant",
      seq,
      tokens: ESTIMATOR.part(part).tokens,
      erased,
    } as const;
    if (part.type === "text" || part.type === "reasoning") return { ...common, kind: part.type, text: part.text };
    if (part.type !== "call") return { ...common, kind: isMedia(part) ? "media" : "opaque", text: textOf([part]) };
    const shortened = part !== step.content[index] && part.arguments.includes(historyRef(seq, seq));
    const hidden = shortened && ({ placeholder: true, ref: historyRef(seq, seq) } as const);
    return { ...common, kind: "call", name: erased ? undefined : part.name, text: part.arguments, ...hidden };
  });
  const [first] = blocks;
  if (first) first.tokens += weigh({ ...EMPTY, native: step.native });
  const calls = callsOf(step.content);
  const results = message.role === "assistant" ? message.results : [];
  return [...blocks, ...results.map((result, index) => slotBlock(step, index, result, calls[index]?.name))];
}

function slotBlock(step: Step, index: number, result: ToolResult, name: string | undefined): Whole {
  const slot = step.slots[index];
  const shown: Message = { role: "assistant", content: [], results: [result] };
  // The calls of an erased answer are stand-ins, so a result keeps the name that it was recorded with.
  const label = step.erased ? { callErased: step.erased } : { name };
  const common = { ...label, text: textOf(result.content), tokens: weigh(shown) - weigh(EMPTY) };
  if (typeof slot === "object") return { ...wholeMessage(slot, EMPTY), ...common };
  const key = `${step.seq}/result/${index}`;
  return { ...common, key, kind: "result", role: "tool", seq: step.seq, outcome: result.outcome, placeholder: true };
}
