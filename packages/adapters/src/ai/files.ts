import type { ToolResultPart } from "ai";
import type { Spec } from "./spec.ts";

// The ledger gives a file as base64 or a link's text. Each version of the SDK has a form of its own for those.

type OutputPart = Extract<ToolResultPart["output"], { type: "content" }>["value"][number];

export function tagsFiles({ specificationVersion }: Spec): boolean {
  return specificationVersion !== "v3";
}

/** The fields of a file in a prompt. Non-string data is tagged already, but JSON has turned its `URL` into a string. */
export function fileFields(data: unknown, mediaType: string, model: Spec): object {
  if (typeof data !== "string") {
    const { type, url } = Object(data) as { type?: unknown; url?: unknown };
    return {
      data: type === "url" && typeof url === "string" ? { ...Object(data), url: new URL(url) } : data,
      mediaType,
    };
  }
  // Base64 has no colon.
  const url = data.includes(":") && URL.canParse(data) ? new URL(data) : undefined;
  const written = url && url.href !== data && { originalUrl: data };
  if (!tagsFiles(model)) return { data: url ?? data, mediaType, ...written };
  return {
    data: url ? { type: "url", url, ...written } : { type: "data", data },
    mediaType: mediaType.replace(/\/\*$/, ""),
  };
}

/** A part of a recorded answer, as the model would have given it. */
export function recordedPart<Part extends object>(part: Part, model: Spec): Part {
  const isFile = "data" in part && "mediaType" in part && typeof part.mediaType === "string";
  return isFile && tagsFiles(model) ? { ...part, ...fileFields(part.data, String(part.mediaType), model) } : part;
}

/** Version 7 has one kind of file in a tool's output, where version 6 has six. */
export function taggedOutput(part: OutputPart, model: Spec): object {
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
