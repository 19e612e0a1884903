// Tools that run at once end in any order, and some agents list their results as they end. Each result names its call.
import type { Json } from "@runledger/events";
import { objectOf, type Unit } from "@runledger/formats";

function callIdOf(value: Json | undefined): Json | undefined {
  const { tool_use_id, tool_call_id, toolCallId, call_id, functionResponse, type } = objectOf(value);
  if (type === "tool-result") return toolCallId;
  return tool_use_id ?? tool_call_id ?? (String(type).endsWith("_output") ? call_id : objectOf(functionResponse).id);
}

/** `got`, with each run of results in the order that `expected` has them in. */
function reordered<T>(expected: readonly T[], got: readonly T[], idOf: (each: T | undefined) => unknown): readonly T[] {
  let sorted = got;
  for (const [at, each] of expected.entries()) {
    const id = each === sorted[at] ? undefined : idOf(each);
    if (id === undefined || id === idOf(sorted[at])) continue;
    let found = at;
    while (idOf(sorted[found]) !== undefined && idOf(sorted[found]) !== id) found++;
    if (idOf(sorted[found]) === id) sorted = sorted.with(at, sorted[found] as T).with(found, sorted[at] as T);
  }
  return sorted;
}

/** A history in which results are items of their own, or blocks of one item. */
export function withResultsAs(expected: readonly Unit[], got: readonly Unit[], blocksKey: string): readonly Unit[] {
  const idOfUnit = (unit: Unit | undefined): unknown => {
    const blocks = objectOf(unit?.[0])[blocksKey];
    return callIdOf(unit?.[0]) ?? (Array.isArray(blocks) && blocks.length === 1 ? callIdOf(blocks[0]) : undefined);
  };
  return reordered(expected, got, idOfUnit).map((unit, at) => {
    const [item, recorded] = [objectOf(unit[0]), objectOf(expected[at]?.[0])[blocksKey]];
    const blocks = item[blocksKey];
    if (!Array.isArray(blocks) || !Array.isArray(recorded) || blocks === recorded) return unit;
    const sorted = reordered(recorded, blocks, callIdOf);
    return sorted === blocks ? unit : [{ ...item, [blocksKey]: [...sorted] }, ...unit.slice(1)];
  });
}
