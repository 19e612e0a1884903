import { type Call, run } from "./call.ts";
import { unfinishedStep } from "./resume.ts";
import type { Generated } from "./spec.ts";
import { addUsage } from "./usage.ts";

/** One result for all the rounds that a call takes, without the calls of Read. */
export async function generate(call: Call): Promise<Generated> {
  const resumed = await unfinishedStep(call);
  if (resumed) return resumed;
  const { rounds, readTool } = await run(call, (request) => call.model.doGenerate(request));
  // What is said on the way to a structured answer would keep it from parsing.
  const structured = call.params.responseFormat?.type === "json";
  const all = rounds
    .map(({ response }) => response as Generated)
    .reduce((before, next) => ({
      ...next,
      content: [...before.content.filter(({ type }) => !structured || type !== "text"), ...next.content],
      usage: addUsage(before.usage, next.usage),
    }));
  return { ...all, content: all.content.filter((part) => part.type !== "tool-call" || part.toolName !== readTool) };
}
