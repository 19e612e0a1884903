import { duration, flag, flagOr, internal, optionsSchema, signal } from "@runledger/engine";
import type { Native } from "@runledger/events";
import type * as z from "zod";
import type { GivenCall } from "./input.ts";
/** A tool. It returns text, parts, or a value to be recorded as JSON. What it throws is recorded as its error. */
export type Tool<Input = unknown> = (input: Input, context: { idempotencyKey: string; signal: AbortSignal }) => unknown;

export const toolOptions = optionsSchema({
  /**
   * Running it twice does no harm. So a call runs again, with the same idempotency key, if its outcome is unknown or
   * its turn is asked again.
   */
  repeatable: flag,
  /** Run it anew, with a new idempotency key, even if the same call ran in an abandoned attempt at this turn. */
  rerun: flag,
  /** After this long the tool's signal aborts, and the outcome is `unknown` until the tool returns. */
  timeoutMs: duration,
  /** The call waits for `resolveApproval`. A function is asked at once instead, and its answer is recorded. */
  approval: flagOr<() => boolean | Promise<boolean>>(),
  signal: signal,
  native: internal,
  given: internal,
});

/** How `session.runTool` guards a call. */
export interface ToolOptions extends Omit<z.input<typeof toolOptions>, "native" | "given"> {
  /** @internal Gives the form that the result has in a framework, once the tool has ended. */
  native?: () => Native | undefined;
  /** @internal What a framework runs, with the input that it has parsed itself. */
  given?: GivenCall;
}
