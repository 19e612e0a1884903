import type { Bodies } from "@runledger/runtime";
import type { ModelMessage, ToolResultPart } from "ai";
import { fileFields, taggedOutput, tagsFiles } from "./files.ts";
import type { Originals } from "./originals.ts";
import type { CallOptions, Spec } from "./spec.ts";

type MessagePart = Exclude<ModelMessage["content"], string>[number];

/** A caller's body keeps its messages under `prompt`. One that we render has `system` and `messages`. */
type Messages = Partial<Pick<Bodies["ai-sdk"], "system" | "messages">> & { prompt?: ModelMessage[] };

/**
 * A body's messages as a model's prompt. The caller's messages stay the same objects, and those that the ledger made
 * are converted. The SDK's own conversion is private, and would download every link again.
 */
export function promptOf(body: Messages, model: Spec, originals: Originals): CallOptions["prompt"] {
  const { system = [], prompt = [], messages = prompt } = body;
  const leading = typeof system === "string" ? [{ role: "system", content: system } as const] : system;
  const all = [...leading, ...messages].flatMap((message): object[] => {
    const own = originals.of(message);
    if (own || message.role === "system") return [own ?? message];
    const parts: MessagePart[] =
      typeof message.content === "string" ? [{ type: "text", text: message.content }] : message.content;
    const content = parts.flatMap((part) => originals.of(part) ?? partFor(part, model, originals));
    return content.length > 0 ? [{ ...message, content }] : [];
  });
  // Files have the shape of the model's SDK version, and the types here describe only version 6.
  return all as CallOptions["prompt"];
}

function partFor(part: MessagePart, model: Spec, originals: Originals): object[] {
  if (part.type === "tool-approval-request") return [];
  if (part.type === "image") {
    const { image, mediaType = "image/*", ...rest } = part;
    return [{ ...rest, type: "file", ...fileFields(image, mediaType, model) }];
  }
  // Files, and the reasoning files of version 7.
  if ("data" in part) return [{ ...part, ...fileFields(originals.of(part.data) ?? part.data, part.mediaType, model) }];
  return [part.type === "tool-result" ? { ...part, output: outputFor(part.output, model, originals) } : part];
}

function outputFor(output: ToolResultPart["output"], model: Spec, originals: Originals): object {
  const own = originals.of(output);
  if (own || output.type !== "content") return own ?? output;
  const value = output.value.map((each) => originals.of(each) ?? (tagsFiles(model) ? taggedOutput(each, model) : each));
  return { ...output, value };
}
