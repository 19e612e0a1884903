import type { Json, JsonObject, Usage } from "@runledger/events";

/** A provider's own way to compact a conversation. */
export interface NativeCompaction {
  /** The compaction request for an ordinary rendered body. */
  request(body: object, focus?: string): { body: JsonObject; headers?: Record<string, string> };
  /** The items that stand for the conversation, or `undefined` if it failed. `summary` is empty if they are opaque. */
  parse(response: unknown): { items: Json[]; summary: string; usage?: Usage; model?: string } | undefined;
}

export interface RouteOptions {
  /** As the vendor's own client takes it: OpenAI's ends in `/v1`, and the others name no version. */
  baseUrl: string;
  apiKey?: string;
  model?: string;
  stream?: boolean;
  compact?: boolean;
}

/** What differs between the APIs, outside the conversation itself. */
export interface Api {
  outputCap(params: JsonObject): Json | undefined;
  withOutputCap(params: JsonObject, tokens: number): JsonObject;
  /** The parameters of a plain request for text to the same model, which reasons as little as it can. */
  plainParams(params: JsonObject, model: string): JsonObject;
  compaction?: NativeCompaction;
  headers?(body: JsonObject): Record<string, string>;
  route?(options: RouteOptions): { path: string; query?: Record<string, string>; headers: Record<string, string> };
}

/** A thinking budget that leaves room for an answer under an output cap. */
export function budgetUnder(cap: number, least: number): number {
  return Math.max(least, Math.floor(cap / 2));
}
