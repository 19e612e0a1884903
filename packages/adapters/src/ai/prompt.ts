import type { Bodies } from "@runledger/runtime";
import type { ModelMessage, ToolResultPart } from "ai";
import type { CallOptions, Model } from "./spec.ts";

type MessagePart = Exclude<ModelMessage["content"], string>[number];
type OutputPart = Extract<ToolResultPart["output"], { type: "content" }>["value"][number];
type Spec = Pick<Model, "specificationVersion" | "provider">;

/**
 * Rendered messages as the prompt that a model takes. The SDK's own conversion is private, and would download
 * every link again.
 */
export function promptOf({ system = [], messages }: Bodies["ai-sdk"], model: Spec): CallOptions["prompt"] {
  const leading = typeof system === "string" ? [{ role: "system", content: system } as const] : system;
  const prompt = [...leading, ...messages].map((message) => {
    if (message.role === "system") return message;
    const parts: MessagePart[] =
      typeof message.content === "string" ? [{ type: "text", text: message.content }] : message.content;
    return { ...message, content: parts.flatMap((part) => partFor(part, model)) };
  });
  // Its files have the shape of the model's version, which the types of one version cannot say.
  return prompt.filter(({ content }) => content.length > 0) as CallOptions["prompt"];
}

function partFor(part: MessagePart, model: Spec): object[] {
  if (part.type === "tool-approval-request") return [];
  if (part.type === "image") {
    const { image, mediaType = "image/*", ...rest } = part;
    return [{ ...rest, type: "file", ...fileFields(image, mediaType, model) }];
  }
  // Files, and the reasoning files of version 7.
  if ("data" in part) return [{ ...part, ...fileFields(part.data, part.mediaType, model) }];
  if (part.type !== "tool-result" || part.output.type !== "content" || !tagsFiles(model)) return [part];
  return [{ ...part, output: { ...part.output, value: part.output.value.map((each) => taggedOutput(each, model)) } }];
}

function tagsFiles({ specificationVersion }: Spec): boolean {
  return specificationVersion !== "v3";
}

/** A rendered file holds base64 or a link as text. Anything else is in the provider's form already. */
function fileFields(data: unknown, mediaType: string, model: Spec): object {
  if (typeof data !== "string") return { data, mediaType };
  // Base64 has no colon.
  const url = data.includes(":") && URL.canParse(data) ? new URL(data) : undefined;
  const written = url && url.href !== data && { originalUrl: data };
  if (!tagsFiles(model)) return { data: url ?? data, mediaType, ...written };
  return {
    data: url ? { type: "url", url, ...written } : { type: "data", data },
    mediaType: mediaType.replace(/\/\*$/, ""),
  };
}

/** Version 7 has one kind of file in a tool's output, where version 6 has six. */
function taggedOutput(part: OutputPart, model: Spec): object {
  const fallback = part.type.startsWith("image-") ? "image" : "application/octet-stream";
  const mediaType = ("mediaType" in part && part.mediaType) || fallback;
  if ("data" in part) return { ...part, type: "file", ...fileFields(part.data, mediaType, model) };
  if ("url" in part) {
    const { url, ...rest } = part;
    return { ...rest, type: "file", ...fileFields(url, mediaType, model) };
  }
  const id = "fileId" in part ? part.fileId : "providerReference" in part ? part.providerReference : undefined;
  if (id === undefined) return part;
  const reference = typeof id === "string" ? { [model.provider.replace(/\..*/, "")]: id } : id;
  return { type: "file", data: { type: "reference", reference }, mediaType, providerOptions: part.providerOptions };
}
