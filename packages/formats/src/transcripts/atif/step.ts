import {
  type CallPart,
  isJsonObject,
  type Json,
  type JsonObject,
  type NewContentPart,
  type NewPart,
  type NewPayload,
  quote,
  sha256,
  stringifyExact,
  type Usage,
} from "@runledger/events";
import type * as z from "zod";
import { objectOf } from "../../json.ts";
import { countAt, eachAt, malformed, objectAt, optionalStringAt, stringAt } from "../../parsing/fields.ts";
import { optionalCount } from "../reader.ts";
import { type Held, type LoadMedia, laidOutParts, parseContent, plainParts } from "./content.ts";
import {
  CACHE_WRITES,
  callExtension,
  LONG_CACHE_WRITES,
  presentFields,
  type ResultExtension,
  resultExtension,
  type StepExtension,
  stepExtension,
} from "./format.ts";

export interface Step {
  source: "system" | "user" | "agent";
  time?: number;
  content: string | NewPart[];
  /** The `tool_call_id` of each call in `content`. */
  callIds: (string | undefined)[];
  model?: string;
  usage?: Usage;
  results: Result[];
  isCopy: boolean;
  /** Whether its observation replaces all the context before it. */
  isBoundary: boolean;
  /** Equal for a step and a copy of it. */
  fingerprint: string;
  own: StepExtension;
  /** The fields that no event has a place for. */
  rest?: JsonObject;
}

export interface Result {
  callId?: string;
  kind: ResultExtension["kind"];
  hasContent: boolean;
  payload: Omit<NewPayload<"tool.finished">, "call">;
  subagents: JsonObject[];
  rest?: JsonObject;
}

export async function parseStep(value: Json, path: string, load: LoadMedia): Promise<Step> {
  const { step_id: _, source, message, observation, extra, ...fields } = objectAt(value, path);
  if (source !== "system" && source !== "user" && source !== "agent") {
    const found = typeof source === "string" ? `${quote(source)} is not a source` : "a source is required";
    throw malformed(`${path}.source`, `${found}; use system, user or agent`);
  }
  const { own, others } = splitExtra(extra, stepExtension);
  const said = await parseContent(message, `${path}.message`, load);
  const agent = source === "agent" ? parseAgentFields(fields, path) : undefined;
  const calls = agent?.calls ?? [];
  const ours = calls.filter(({ byProvider }) => !byProvider);
  const held = (shown: typeof calls): Held => ({
    content: said.content,
    answer: agent && { reasoning: agent.reasoning, calls: shown.map(({ part }) => part) },
  });
  const laidOut = own.parts && (await laidOutParts(own.parts, held(ours), load));

  const { results: entries, ...around } = objectAt(observation ?? {}, `${path}.observation`);
  const results: Result[] = [];
  for (const [entry, at] of eachAt(entries, `${path}.observation.results`, (...each) => each))
    results.push(await parseResult(entry, at, load));

  const time = timeOf(fields.timestamp);
  const outputs = eachAt(entries, path, ({ source_call_id, content }) => (content ? [[source_call_id, content]] : []));
  return {
    source,
    time,
    content: laidOut ?? plainParts(held(calls)),
    callIds: (laidOut ? ours : calls).map(({ part }) => part.id),
    model: agent?.model,
    usage: agent?.usage,
    results: results.filter(({ kind }) => !(laidOut && kind === "provider")),
    isCopy: fields.is_copied_context === true,
    isBoundary: source === "system" && objectOf(objectOf(extra).context_management).boundary === "replace",
    fingerprint: sha256(
      stringifyExact([source, message, agent?.reasoning, calls.map(({ part }) => part), outputs.flat()]),
    ),
    own,
    rest: presentFields({
      ...(agent?.rest ?? fields),
      timestamp: time === undefined ? fields.timestamp : undefined,
      message: said.rest,
      observation: presentFields(around),
      extra: own.parts && !laidOut ? extra : others,
    }),
  };
}

/** Takes our own extension out of an `extra`. One that is not understood stays in it. */
function splitExtra<T extends object>(
  extra: Json | undefined,
  schema: z.ZodType<T>,
): { own: Partial<T>; others: Json | undefined } {
  const { runledger, ...others } = objectOf(extra);
  const own = schema.safeParse(runledger).data;
  return own ? { own, others } : { own: {}, others: extra };
}

/** A time without a zone is read as UTC, so that a file gives the same events on any machine. */
function timeOf(timestamp: Json | undefined): number | undefined {
  if (typeof timestamp !== "string" || !/^\d{4}-\d\d-\d\d/.test(timestamp)) return undefined;
  return optionalCount(Date.parse(/[T ][\d:.]+$/.test(timestamp) ? `${timestamp}Z` : timestamp));
}

interface Call {
  part: CallPart;
  byProvider: boolean;
  rest?: JsonObject;
}

function parseAgentFields(
  { model_name, reasoning_content, tool_calls, metrics, ...fields }: JsonObject,
  path: string,
): { model?: string; reasoning?: string; calls: Call[]; usage?: Usage; rest: JsonObject } {
  const calls = eachAt(tool_calls, `${path}.tool_calls`, parseCall);
  // A copy was paid for where it came from.
  const { usage, rest } =
    fields.is_copied_context === true
      ? { usage: undefined, rest: metrics }
      : parseMetrics(objectAt(metrics ?? {}, `${path}.metrics`), `${path}.metrics`);
  const ofCalls = calls.some((call) => call.rest) ? calls.map((call) => call.rest ?? null) : undefined;
  return {
    model: optionalStringAt(model_name, `${path}.model_name`),
    reasoning: optionalStringAt(reasoning_content, `${path}.reasoning_content`),
    calls,
    usage,
    rest: { ...fields, metrics: rest, tool_calls: ofCalls },
  };
}

function parseCall(
  { tool_call_id, function_name, arguments: input, extra, ...fields }: JsonObject,
  path: string,
): Call {
  const { own, others } = splitExtra(extra, callExtension);
  return {
    part: {
      type: "call",
      id: optionalStringAt(tool_call_id, `${path}.tool_call_id`),
      name: stringAt(function_name, `${path}.function_name`),
      // Some producers write the model's text, where the specification asks for an object.
      arguments: typeof input === "string" ? input : stringifyExact(input ?? {}),
    },
    byProvider: own.kind === "provider",
    rest: presentFields({ ...fields, extra: others }),
  };
}

function parseMetrics(metrics: JsonObject, path: string): { usage?: Usage; rest?: Json } {
  const { prompt_tokens, completion_tokens, cached_tokens, ...fields } = metrics;
  if ((prompt_tokens ?? completion_tokens ?? null) === null) return { rest: presentFields(metrics) };
  const { [CACHE_WRITES]: writes, [LONG_CACHE_WRITES]: longWrites, ...extra } = objectOf(fields.extra);
  const ifGiven = (value: Json | undefined, name: string): number | undefined =>
    value === undefined || value === null ? undefined : tokensAt(value, `${path}.${name}`);
  return {
    usage: {
      inputTokens: tokensAt(prompt_tokens, `${path}.prompt_tokens`),
      outputTokens: tokensAt(completion_tokens, `${path}.completion_tokens`),
      cacheReadTokens: ifGiven(cached_tokens, "cached_tokens"),
      cacheWriteTokens: ifGiven(writes, `extra.${CACHE_WRITES}`),
      cacheWrite1hTokens: ifGiven(longWrites, `extra.${LONG_CACHE_WRITES}`),
    },
    rest: presentFields({ ...fields, extra: isJsonObject(fields.extra) ? extra : fields.extra }),
  };
}

/** A live answer is worth keeping with an estimate, but a file's count would be changed for good, and unseen. */
function tokensAt(value: Json | undefined, path: string): number {
  const count = countAt(value, path);
  if (count === Number(value ?? 0)) return count;
  throw malformed(path, `${quote(String(value))} is not a count of tokens; use a whole number, 0 or more`);
}

async function parseResult(entry: JsonObject, path: string, load: LoadMedia): Promise<Result> {
  const { source_call_id, content: given, extra, ...fields } = entry;
  const { own, others } = splitExtra(extra, resultExtension);
  const said = await parseContent(given, `${path}.content`, load);
  const laidOut = own.parts && (await laidOutParts(own.parts, said, load));
  const outcome = own.outcome ?? (objectOf(extra).is_error === true ? "error" : "ok");
  const content = (laidOut as NewContentPart[] | undefined) ?? said.content;
  return {
    callId: optionalStringAt(source_call_id, `${path}.source_call_id`),
    kind: own.kind,
    hasContent: given !== undefined && given !== null,
    payload: { outcome, content, name: own.name, native: own.native },
    subagents: eachAt(fields.subagent_trajectory_ref, `${path}.subagent_trajectory_ref`, (ref) => ref),
    rest: presentFields({ ...fields, content: said.rest, extra: own.parts && !laidOut ? extra : others }),
  };
}
