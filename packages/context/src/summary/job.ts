import type { Payload, StopReason, SummaryRecipe } from "@runledger/events";
import type { PlanInput } from "../plan/input.ts";
import type { SummaryRequest } from "./request.ts";

/** A summary's text, and why the model stopped if that is known. */
export type Summary = string | { text: string; stopReason?: StopReason };

/**
 * A summariser's answer, with the provider's count of the request. A failure has been recorded already; `tooLarge`
 * means that a smaller request may pass.
 */
export type Answer =
  { text: string; stopReason?: StopReason; inputTokens?: number } | { failed: true; tooLarge?: boolean };

export type NativeSummary = Required<Pick<Payload<"context.compacted">, "summary" | "state">>;

/** How the planner gets summaries. These throw only on an abort or when the ledger cannot be written. */
export interface SummaryJob {
  summarise(request: SummaryRequest, recipe: SummaryRecipe, input: PlanInput): Promise<Answer>;
  /** Asks by extending the agent's own prompt. Absent unless the summariser is its model, and that is free to answer. */
  extend?(recipe: SummaryRecipe, input: PlanInput): Promise<Answer>;
  /** Asks the provider to compact in its own way. `undefined` if that fails. */
  compactNatively?(recipe: SummaryRecipe, input: PlanInput): Promise<NativeSummary | undefined>;
  /** Records a summary that was refused. */
  refused(reason: string): Promise<void>;
  focus?: string;
  signal?: AbortSignal;
}
