import { type CallPart, type EventOf, stringifyExact, textOf } from "@runledger/events";
import { resultOf } from "./content.ts";
import { type Attributes, errorMessage, type Mask, type SpanDescription, spanName, UNKNOWN_OUTCOME } from "./span.ts";

/** The events of one run of a tool. */
export interface ToolEvents {
  /** The call as it is stored. Absent if its answer was erased. */
  call?: CallPart;
  /** None for an imported call, and several if a framework changed the input after the start. */
  starts: EventOf<"tool.started">[];
  finished?: EventOf<"tool.finished">;
}

export function describeToolStart(name: string | undefined): SpanDescription {
  return {
    name: spanName("execute_tool", name),
    kind: "internal",
    attributes: { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, "gen_ai.tool.type": "function" },
  };
}

/** With `mask`, it has the arguments and the result too. */
export function describeTool(events: ToolEvents, mask?: Mask): SpanDescription {
  const { call, starts, finished } = events;
  const [started] = starts;
  const start = describeToolStart(started?.payload.name ?? call?.name ?? finished?.payload.name);
  const attributes = {
    ...start.attributes,
    "gen_ai.tool.call.id": call?.id,
    "runledger.seq": (started ?? finished)?.seq,
    "runledger.outcome_seq": finished?.seq,
    "runledger.tool.outcome": finished?.payload.outcome ?? "unknown",
    "runledger.tool.settled": finished?.payload.settled,
    "runledger.imported": finished?.imported,
    "runledger.erased": !call || [...starts, finished].some((event) => event?.erased) || undefined,
    ...(mask && contentAttributes(events, mask)),
  };
  return { ...start, attributes, error: errorOf(events, mask) };
}

function contentAttributes({ call, starts, finished }: ToolEvents, mask: Mask): Attributes {
  const last = starts.at(-1);
  const input = last?.erased ? undefined : (last?.payload.input ?? call?.arguments);
  const hasResult = finished?.payload.outcome === "ok" && !finished.erased;
  const result = hasResult ? resultOf(finished.payload.content, mask) : undefined;
  return {
    "gen_ai.tool.call.arguments": input === undefined ? undefined : mask(input),
    "gen_ai.tool.call.result": Array.isArray(result) ? stringifyExact(result) : result,
  };
}

function errorOf({ finished }: ToolEvents, mask?: Mask): SpanDescription["error"] {
  if (!finished) return { type: UNKNOWN_OUTCOME };
  const { outcome, content } = finished.payload;
  if (outcome === "ok" || outcome === "not-run") return undefined;
  return {
    type: outcome === "error" ? "tool_error" : UNKNOWN_OUTCOME,
    message: mask && !finished.erased ? errorMessage(textOf(content), mask) : undefined,
  };
}
