import { type JsonObject, jsonObject } from "@runledger/events";
import * as z from "zod";
import type { Recorded } from "../history/turns.ts";
import type { Masking } from "../masking.ts";

/** An import keeps fields unchecked, and one that is not valid must not make an export invalid. */
const ifValid = <T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> => schema.optional().catch(undefined);
const extra = ifValid(jsonObject);

const importedFields = z.object({
  extra,
  is_copied_context: ifValid(z.boolean()),
  llm_call_count: ifValid(z.int().nonnegative()),
  reasoning_effort: ifValid(z.union([z.string(), z.number()])),
  tool_calls: ifValid(z.array(z.object({ extra }).nullable())),
  metrics: ifValid(
    z.object({
      cost_usd: ifValid(z.number()),
      prompt_token_ids: ifValid(z.array(z.int())),
      completion_token_ids: ifValid(z.array(z.int())),
      logprobs: ifValid(z.array(z.number())),
      extra,
    }),
  ),
});

/** The fields that a turn was imported from ATIF with, and that can be written again. */
export function importedFieldsOf({ atifFields = {} }: Recorded, masking: Masking): z.infer<typeof importedFields> {
  return masking.json(importedFields.parse(atifFields) as JsonObject);
}
