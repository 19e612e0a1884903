import type * as z from "zod";
import { callback, flag, optionsSchema } from "./options.ts";

export const telemetryOptions = optionsSchema({
  /** Put prompts, answers, tools' arguments and results, and error messages on the spans, as they are stored. */
  content: flag,
  /** Changes each text before it goes on a span. `createMasker` from `runledger/share` gives such a function. */
  mask: callback<(text: string) => string>(),
});

/** What OpenTelemetry spans hold, besides names, ids, times and usage. */
export interface TelemetryOptions extends z.input<typeof telemetryOptions> {}
