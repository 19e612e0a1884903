// Small trajectories as other tools write them.
export const user = (message, more = {}) => ({ source: "user", message, ...more });
export const system = (message, more = {}) => ({ source: "system", message, ...more });
export const agent = (message, more = {}) => ({ source: "agent", message, ...more });
export const copied = (step) => ({ ...step, metrics: undefined, is_copied_context: true });
export const observing = (...results) => ({ observation: { results } });
export const image = (path) => ({ type: "image", source: { media_type: "image/png", path } });

export const calling = (id, name = "ls", input = {}) => ({ tool_call_id: id, function_name: name, arguments: input });

/** A step with one call and its result. */
export const working = (id, content, more = {}) =>
  agent("", { tool_calls: [calling(id)], ...observing({ source_call_id: id, content, ...more }) });

export const boundary = (...results) =>
  system("Compacted.", {
    ...observing(...results),
    extra: { context_management: { type: "compaction", boundary: "replace" } },
  });

export function trajectory(steps, more = {}) {
  return {
    schema_version: "ATIF-v1.8",
    session_id: "run",
    agent: { name: "tester", version: "2.0", model_name: "gpt-4o" },
    steps: steps.map((step, at) => ({ step_id: at + 1, ...step })),
    ...more,
  };
}
