import { memoize } from "@runledger/context";
import type { Config, View } from "@runledger/projections";

const withoutRead = memoize((config: Config): Config => ({ ...config, readTool: false }));

/** The context of an imported answer. The program that made it did not declare our Read tool. */
export function asForeign(view: View): View {
  return { ...view, config: withoutRead(view.config) };
}
