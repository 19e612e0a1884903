import type { ModelRequest, ModelSettings, SerializedTool } from "@openai/agents";
import { type JsonObject, RunledgerError } from "@runledger/events";
import { capabilitiesOf, objectOf, objectsOf } from "@runledger/formats";
import type { SendInfo } from "@runledger/runtime";
import { field, jsonOf } from "../core/json.ts";
import { itemsFromWire, itemsToWire } from "./items.ts";
import { omit } from "./json.ts";

/** What is known of the wrapped model. */
export interface Backend {
  api: "responses" | "chat" | "other";
  name: string | undefined;
}

/** The SDK's settings, each with the parameter that it is recorded as. */
const SETTINGS = Object.entries({
  temperature: "temperature",
  topP: "top_p",
  frequencyPenalty: "frequency_penalty",
  presencePenalty: "presence_penalty",
  toolChoice: "tool_choice",
  parallelToolCalls: "parallel_tool_calls",
  truncation: "truncation",
  maxTokens: "max_output_tokens",
  store: "store",
  promptCacheRetention: "prompt_cache_retention",
  promptCacheOptions: "prompt_cache_options",
  contextManagement: "context_management",
  reasoning: "reasoning",
  text: "text",
} satisfies Partial<Record<keyof ModelSettings, string>>);

/** These may hold credentials and are no part of the body, so they are passed on and never recorded. */
const TRANSPORT = ["extraHeaders", "extra_headers", "extraQuery", "extra_query"];
const CONTEXT = ["input", "messages", "instructions", "tools"];

/** The fields that `providerData` adds to the body. */
function extrasOf({ modelSettings }: ModelRequest, { api }: Backend): JsonObject {
  const data = omit(jsonOf(modelSettings.providerData ?? {}), TRANSPORT);
  if (api !== "responses") return data;
  return { ...omit(data, ["extraBody", "extra_body"]), ...objectOf(data.extra_body ?? data.extraBody) };
}

/** A request of the SDK's as a Responses body. */
export function requestToWire(request: ModelRequest, backend: Backend, stream: boolean): JsonObject {
  const { input, modelSettings, outputType, prompt } = request;
  const extras = extrasOf(request, backend);
  refuseUnrecordable(request, extras);
  const settings = jsonOf(modelSettings);
  const merged = (key: string, more?: JsonObject): JsonObject | undefined =>
    settings[key] || extras[key] || more
      ? { ...objectOf(settings[key]), ...objectOf(extras[key]), ...more }
      : undefined;
  const body = jsonOf({
    // A stored prompt chooses the model, unless the agent has named one.
    model: prompt && !request.overridePromptModel && backend.api === "responses" ? undefined : backend.name,
    ...Object.fromEntries(SETTINGS.map(([setting, param]) => [param, settings[setting]])),
    ...extras,
    reasoning: merged("reasoning"),
    text: merged("text", outputType === "text" ? undefined : { format: jsonOf(outputType) }),
    prompt: prompt && { id: prompt.promptId, version: prompt.version, variables: prompt.variables },
    stream,
    instructions: request.systemInstructions,
    tools: [
      ...request.tools.map(toolToWire),
      ...request.handoffs.map((handoff) => ({
        type: "function",
        name: handoff.toolName,
        description: handoff.toolDescription,
        parameters: handoff.inputJsonSchema,
        strict: handoff.strictJsonSchema,
      })),
    ],
  });
  return { ...body, input: typeof input === "string" ? input : itemsToWire(input) };
}

function refuseUnrecordable(request: ModelRequest, extras: JsonObject): void {
  const held = (["previousResponseId", "conversationId"] as const).find((name) => request[name]);
  if (held) {
    throw new RunledgerError(
      "server_history",
      `This run uses \`${held}\`, which keeps history on the provider's server, out of the ledger's sight. Leave it out of the run's options, and pass the input items, all of them or only the new ones.`,
    );
  }
  const replaced = CONTEXT.find((name) => extras[name] !== undefined);
  if (replaced) {
    throw new RunledgerError(
      "invalid_input",
      `modelSettings.providerData sets \`${replaced}\`, which would replace what the ledger sends. Give it to the agent or to the run instead.`,
    );
  }
}

function toolToWire(tool: SerializedTool): object {
  if (tool.type === "function") {
    const { type, name, description, parameters, strict } = tool;
    return { type, name, description, parameters, strict };
  }
  return omit(jsonOf(tool.type === "hosted_tool" ? { type: tool.name, ...tool.providerData } : tool), ["name"]);
}

/** The request that the wrapped model gets: the caller's, with the ledger's context and parameters. */
export function requestFromWire(sent: object, info: SendInfo, request: ModelRequest, backend: Backend): ModelRequest {
  const { instructions, input, tools, ...params } = objectOf(sent);
  const own = new Set<unknown>([
    ...request.tools.map(({ name }) => name),
    ...request.handoffs.map((each) => each.toolName),
  ]);
  // The caller's tools go on as they came, since the dialect has no place for much of what the SDK says about them.
  const added = objectsOf(tools).filter(({ type, name }) => type === "function" && !own.has(name)) as SerializedTool[];
  const changes: Partial<ModelRequest> & { _internal: object } = {
    systemInstructions: typeof instructions === "string" ? instructions : undefined,
    input: itemsFromWire(objectsOf(input)),
    modelSettings: settingsFromWire(params, info, request, backend),
    signal: info.signal,
    ...(info.purpose === "summary"
      ? { tools: [], handoffs: [], outputType: "text", prompt: undefined }
      : { tools: [...request.tools, ...added] }),
    // This is how the SDK's runner switches off the OpenAI client's retries, which would resend a refused body.
    _internal: { ...objectOf(field(request, "_internal")), runnerManagedRetry: true },
  };
  return { ...request, ...changes };
}

function settingsFromWire(params: JsonObject, info: SendInfo, request: ModelRequest, backend: Backend): ModelSettings {
  const given = request.modelSettings.providerData ?? {};
  const extras = extrasOf(request, backend);
  const settings: Record<string, unknown> = { ...request.modelSettings };
  const data: Record<string, unknown> = omit(params, ["model", "stream", "prompt"]);
  if (extras.model !== undefined) data.model = params.model;
  if (info.purpose === "summary") delete data.response_format;
  if (request.outputType !== "text" && data.text) data.text = omit(objectOf(data.text), ["format"]);
  for (const [setting, param] of SETTINGS) {
    // A parameter goes back the way that it came, because the two ways mean different things to the Chat model.
    if (extras[param] !== undefined && data[param] !== undefined) continue;
    settings[setting] = data[param];
    delete data[param];
  }
  if (backend.api === "chat" && settings.maxTokens !== undefined) {
    // The Chat model sends `maxTokens` as `max_tokens`, which reasoning models refuse.
    const renamed = capabilitiesOf("openai-chat", backend.name).renamedParams?.max_tokens;
    const name = extras.max_completion_tokens === undefined ? renamed : "max_completion_tokens";
    if (name) [data[name], settings.maxTokens] = [settings.maxTokens, undefined];
  }
  for (const key of TRANSPORT) if (given[key] !== undefined) data[key] = given[key];
  // Only the Responses model takes headers with a request. The Chat model would put them in the body.
  if (backend.api === "responses") {
    const key = given.extra_headers === undefined ? "extraHeaders" : "extra_headers";
    data[key] = { ...given[key], ...info.headers };
  }
  return { ...settings, providerData: data };
}
