import { callsOf, observes } from "@runledger/events";
import { type RenderTarget, refusesFunctions, since } from "@runledger/formats";
import { type Config, type Item, memoize, resultsOf, type View } from "@runledger/projections";
import { readToolName } from "./tool.ts";

export type ReadTarget = Pick<RenderTarget, "version" | "capabilities" | "params">;

interface Offer {
  /** The view's settings, with Read turned off unless it is offered. */
  config: Config;
  /** How many of the view's items may have been answered before Read was offered. */
  answeredWithout: number;
}

export const withoutRead = memoize((config: Config): Config => ({ ...config, readTool: false }));

/**
 * Whether a request offers Read. A request that has function tools always does, so that its prefix never changes. Any
 * other waits until there is a ref to read, because a tool changes how a model answers, and some providers refuse it.
 */
export function readOffer({ config, checkpoint, items }: View, target?: ReadTarget): Offer {
  const { readTool, tools = [] } = config;
  if (observes(config.policy)) return { config: withoutRead(config), answeredWithout: 0 };
  const isSettled = readTool !== undefined || tools.some(({ type }) => type !== "opaque");
  if (isSettled || (target && !since(2, target))) return { config, answeredWithout: 0 };
  const without = { config: withoutRead(config), answeredWithout: 0 };
  if (target && refusesFunctions(target, tools)) return without;
  if (checkpoint) return { config, answeredWithout: 0 };
  const name = readToolName(config);
  const first = items.findIndex((item) => holdsRef(item) || (item.kind === "step" && callsTool(item, name)));
  return first < 0 ? without : { config, answeredWithout: first + 1 };
}

/** Whether an edit has left a ref in this item. */
export function holdsRef(item: Item): boolean {
  if (item.kind === "step") return item.argumentsHidden === true || resultsOf(item).some(holdsRef);
  return item.hidden !== undefined || item.mediaRetired === true;
}

function callsTool({ content }: Item, name: string | undefined): boolean {
  return callsOf(content).some((call) => call.name === name);
}
