import type { PlanInput } from "@runledger/context";
import type { SessionReader } from "@runledger/engine";
import type { CallerRecipe, SummaryRecipe } from "@runledger/events";
import { answersFreely, objectsOf } from "@runledger/formats";
import { renderSummary } from "./render.ts";
import type { Target } from "./target.ts";

/** Makes the agent's request again, as far as the recipe's cut, with a message at its end that asks for a summary. */
export type Extension = (
  recipe: SummaryRecipe,
  target: Target,
) => Promise<{ body: object; text?: string; caller?: CallerRecipe }>;

/**
 * How to extend the agent's request, unless that would not get a plain answer or could have an effect. `composed` is
 * for a request that a caller composed.
 */
export function ownExtension(
  reader: SessionReader,
  { view, target }: PlanInput & { target: Target },
  composed?: Extension,
): Extension | undefined {
  const declared = (view.config.tools ?? []).flatMap((tool) => (tool.type === "opaque" ? [tool.data] : []));
  if (!answersFreely(target.params, [...declared, ...objectsOf(target.params.tools)])) return undefined;
  return composed ?? ((recipe, rendering) => renderSummary(reader, view, recipe, rendering));
}
