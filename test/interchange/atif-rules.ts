// The rules of ATIF 1.8, from its specification (RFC 0001 of the Harbor project) and the checks that its reference
// models make. It imports nothing from runledger, so that a mistake in the writer cannot hide in both.
import * as z from "zod";

const extra = z.record(z.string(), z.unknown()).optional();
const count = z.int().nonnegative().optional();
const source = (kind, types, more = {}) =>
  z.strictObject({
    type: z.literal(kind),
    source: z.strictObject({ media_type: z.enum(types.map((type) => `${kind}/${type}`)), path: z.string(), ...more }),
  });
const content = z.union([
  z.string(),
  z.array(
    z.union([
      z.strictObject({ type: z.literal("text"), text: z.string() }),
      source("image", ["jpeg", "png", "gif", "webp"]),
      source("audio", ["wav", "mpeg", "mp4", "aac", "ogg", "flac", "webm", "aiff"], {
        duration_sec: z.number().optional(),
      }),
    ]),
  ),
]);
const text = z.string().optional();
const reference = z.strictObject({ trajectory_id: text, trajectory_path: text, session_id: text, extra });
const result = z.strictObject({
  source_call_id: text,
  content: content.optional(),
  subagent_trajectory_ref: z.array(reference).optional(),
  extra,
});
const anyStep = {
  step_id: z.int(),
  timestamp: z.iso.datetime({ offset: true }).optional(),
  message: content,
  observation: z.strictObject({ results: z.array(result) }).optional(),
  llm_call_count: count,
  is_copied_context: z.boolean().optional(),
  extra,
};
const call = z.strictObject({ tool_call_id: z.string(), function_name: z.string(), arguments: extra.unwrap(), extra });
const step = z.discriminatedUnion("source", [
  z.strictObject({ ...anyStep, source: z.enum(["system", "user"]) }),
  z.strictObject({
    ...anyStep,
    source: z.literal("agent"),
    model_name: text,
    reasoning_effort: z.union([z.string(), z.number()]).optional(),
    reasoning_content: text,
    tool_calls: z.array(call).optional(),
    metrics: z
      .strictObject({
        prompt_tokens: count,
        completion_tokens: count,
        cached_tokens: count,
        cost_usd: z.number().optional(),
        prompt_token_ids: z.array(z.int()).optional(),
        completion_token_ids: z.array(z.int()).optional(),
        logprobs: z.array(z.number()).optional(),
        extra,
      })
      .optional(),
  }),
]);
const tool = z.looseObject({ type: z.literal("function"), function: z.looseObject({ name: z.string() }) });
const trajectory = z.strictObject({
  schema_version: z.literal("ATIF-v1.8"),
  session_id: text,
  trajectory_id: text,
  agent: z.strictObject({
    name: z.string(),
    version: z.string(),
    model_name: text,
    tool_definitions: z.array(tool).optional(),
    extra,
  }),
  steps: z.array(step).min(1),
  notes: text,
  final_metrics: z
    .strictObject({
      total_prompt_tokens: count,
      total_completion_tokens: count,
      total_cached_tokens: count,
      total_cost_usd: z.number().optional(),
      total_steps: count,
      extra,
    })
    .optional(),
  continued_trajectory_ref: text,
  subagent_trajectories: z.array(z.unknown()).optional(),
  extra,
});

/** Every rule that a trajectory, or one that it embeds, breaks. */
export function atifViolations(value): string[] {
  const issues = trajectory.safeParse(value).error?.issues;
  if (issues) return issues.map(({ path, message }) => `${path.join(".")}: ${message}`);
  const found = [];
  const children = value.subagent_trajectories ?? [];
  const ids = new Set(children.map((child) => child.trajectory_id));
  if (ids.size < children.length || ids.has(undefined)) found.push("each embedded trajectory needs an id of its own");
  for (const [at, { step_id, tool_calls = [], observation, ...rest }] of value.steps.entries()) {
    const calls = new Set(tool_calls.map((each) => each.tool_call_id));
    if (step_id !== at + 1) found.push(`step ${at + 1} has the id ${step_id}`);
    if (calls.size < tool_calls.length) found.push(`step ${step_id} uses a call's id twice`);
    if (rest.llm_call_count === 0 && (rest.metrics || rest.reasoning_content))
      found.push(`step ${step_id} had no model`);
    for (const { source_call_id, subagent_trajectory_ref = [] } of observation?.results ?? []) {
      if (source_call_id !== undefined && !calls.has(source_call_id))
        found.push(`step ${step_id} answers no call of its own`);
      for (const ref of subagent_trajectory_ref)
        if (!ref.trajectory_path && !ids.has(ref.trajectory_id)) found.push(`step ${step_id} refers to no trajectory`);
    }
  }
  const total = value.steps.reduce((sum, { metrics }) => sum + (metrics?.prompt_tokens ?? 0), 0);
  if ((value.final_metrics?.total_prompt_tokens ?? 0) !== total) found.push("the total is not the sum of the steps");
  return [...found, ...children.flatMap(atifViolations)];
}
