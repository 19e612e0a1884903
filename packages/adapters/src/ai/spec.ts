import type { LanguageModelMiddleware } from "ai";

// The provider specification, in the types of AI SDK 6. Version 7 differs only in how it holds files, and in parts
// that pass through here unread.

type Wrapped = Parameters<NonNullable<LanguageModelMiddleware["wrapGenerate"]>>[0];

export type Model = Omit<Wrapped["model"], "specificationVersion"> & { specificationVersion: string };
export type CallOptions = Wrapped["params"];
export type Generated = Awaited<ReturnType<Model["doGenerate"]>>;
export type Streamed = Awaited<ReturnType<Model["doStream"]>>;
export type StreamPart = Streamed["stream"] extends ReadableStream<infer Part> ? Part : never;
export type Usage = Generated["usage"];
export type Spec = Pick<Model, "specificationVersion" | "provider">;
