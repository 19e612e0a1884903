import type { Issuer, Seal } from "./issuer.ts";
import type { Piece, Size } from "./prompt.ts";
import type { Fields } from "./rules/checks.ts";
import type { HttpError, Problem, ProviderOptions, Reply, Usage } from "./types.ts";

export interface Exchange {
  body: Fields;
  model: string;
  compact: boolean;
  /** Undefined without HTTP, unless the caller gives some. */
  headers: Record<string, string> | undefined;
  options: ProviderOptions;
  issuer: Issuer;
}

export interface Output extends Pick<Reply, "redacted" | "stop"> {
  text: string | undefined;
  thinking: string | undefined;
  calls: NonNullable<Reply["calls"]>;
  usage: Usage;
}

/** All that differs between the APIs. */
export interface Api {
  limits: Pick<ProviderOptions, "maxBytes" | "maxImages" | "maxImageBytes" | "maxImageSide" | "maxStringLengths">;
  minCacheTokens: number;
  /** Over HTTP only. */
  requiredParameters: string[];
  /** Those of other APIs. Unfamiliar ones pass, as a newer server's would. */
  foreignParameters: string[];
  imageTokens(size: Size): number;
  outputCap(body: Fields): unknown;
  /** The body as the server reads it, such as with stored items in place of references to them. */
  resolve?(exchange: Exchange): Fields;
  read(exchange: Exchange): Piece[];
  /** The rules that need the model's name or a memory of earlier replies. */
  verify?(exchange: Exchange): Problem | undefined;
  refuse(problem: Problem, model: string): HttpError;
  respond(exchange: Exchange, output: Output): Fields;
  events(response: Fields, body: Fields): Fields[];
  /** How many events open a stream before any output. */
  openingEvents: number;
  isDelta(event: Fields): boolean;
  errorEvents(error: HttpError, sent: Fields[]): Fields[];
}

/** Text in at least two deltas, so that a client has to join them. */
export function fragments(text: unknown): string[] {
  const points = [...String(text)];
  const size = Math.max(1, Math.ceil(points.length / 3));
  return Array.from({ length: Math.ceil(points.length / size) }, (_, at) =>
    points.slice(at * size, (at + 1) * size).join(""),
  );
}

/** Whether a blob that `Issuer.open` could not open is let through. */
export function tolerated(seal: Seal | string, options: ProviderOptions): boolean {
  return seal === "foreign" && options.foreignSignatures === "accept";
}

export function stopReason(output: Output, words: Record<"end" | "calls" | "length" | "refusal", string>): string {
  if (output.stop === "length" || output.stop === "refusal") return words[output.stop];
  return output.stop ?? (output.calls.length > 0 ? words.calls : words.end);
}

export function retryAfter(waitMs: number): Record<string, string> {
  return { "retry-after": String(Math.ceil(waitMs / 1000)) };
}
