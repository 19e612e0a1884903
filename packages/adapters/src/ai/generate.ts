import { type Call, run, withCallMetadata } from "./call.ts";
import { recordedPart } from "./files.ts";
import type { Generated } from "./spec.ts";

/** The result of a call's last round, without its calls of Read. The rounds before it held nothing else. */
export async function generate(call: Call): Promise<Generated> {
  const conversed = await run(call, (request) => call.model.doGenerate(request));
  const { last, readTool } = conversed;
  const result = last.response as Generated;
  const content = result.content
    .filter((part) => part.type !== "tool-call" || part.toolName !== readTool)
    .map((part) => (last.recorded ? recordedPart(part, call.model) : part));
  return withCallMetadata({ ...result, content }, conversed);
}
