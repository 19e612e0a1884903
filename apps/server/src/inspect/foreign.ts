import { withoutRead } from "@runledger/context";
import type { View } from "@runledger/projections";

/** The context of an imported answer. The program that made it did not declare our Read tool. */
export function asForeign(view: View): View {
  return { ...view, config: withoutRead(view.config) };
}
