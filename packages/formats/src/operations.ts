import type { Dialect, Json, JsonObject, Usage } from "@runledger/events";
import type { Capabilities } from "./capabilities.ts";
import type { Prompt } from "./prompt.ts";

export interface NativeCompaction {
  request(body: object, focus?: string): { body: JsonObject; headers?: Record<string, string> };
  parse(response: unknown): { items: Json[]; summary: string; usage?: Usage; model?: string } | undefined;
}
export interface RouteOptions {
  baseUrl: string;
  apiKey?: string;
  model?: string;
  stream?: boolean;
  compact?: boolean;
}
function pending(): never {
  throw new Error("Not implemented");
}
export const outputCapOf: (dialect: Dialect, params: JsonObject) => number | undefined = pending;
export const withOutputCap: (dialect: Dialect, params: JsonObject, tokens: number) => JsonObject = pending;
export const summaryParams: (dialect: Dialect, params: JsonObject, maxTokens: number) => JsonObject = pending;
export const nativeCompaction: (dialect: Dialect) => NativeCompaction | undefined = pending;
export const headersFor: (dialect: Dialect, body: object) => Record<string, string> = pending;
export const httpRoute: (dialect: Dialect, options: RouteOptions) => { url: string; headers: Record<string, string> } =
  pending;
export const windowOf: (model: string) => number | undefined = pending;
export const omittedMedia: (prompt: Prompt, capabilities: Capabilities) => { ref?: string; reason: string }[] = pending;
