import type { AgentInputItem, ModelRequest, SerializedTool } from "@openai/agents";
import type { JsonObject } from "@runledger/events";
import { objectOf, objectsOf, plainJson } from "@runledger/formats";
import type { SendInfo } from "@runledger/runtime";
import { field } from "../core/json.ts";
import type { Backend } from "./backend.ts";
import { itemsFromWire, itemsToWire } from "./items.ts";
import { omit } from "./json.ts";
import { changedSettings, extrasOf, paramsOf, withHeaders } from "./settings.ts";

/** With one of these, `providerData` overrides whatever the ledger would change. */
const CONTEXT = ["input", "messages", "instructions", "tools"];

/** A request of the SDK's as a Responses body, and the way back from that body once it is fitted. */
export class WireRequest {
  readonly body: JsonObject;
  /** Why it cannot be fitted, where its body does not show that. */
  readonly unfitted: string | undefined;
  readonly #request: ModelRequest;
  readonly #backend: Backend;
  readonly #originals = new WeakMap<JsonObject, AgentInputItem>();

  constructor(request: ModelRequest, backend: Backend, stream: boolean) {
    this.#request = request;
    this.#backend = backend;
    const { input, prompt, conversationId } = request;
    const extras = extrasOf(request.modelSettings, backend);
    const overridden = CONTEXT.find((name) => extras[name] !== undefined);
    this.unfitted = overridden && `providerData.${overridden}`;
    const head = plainJson({
      // A stored prompt chooses the model, unless the agent has named one.
      model: prompt && !request.overridePromptModel && backend.api === "responses" ? undefined : backend.name,
      prompt: prompt && { id: prompt.promptId, version: prompt.version, variables: prompt.variables },
      conversation: conversationId,
      previous_response_id: conversationId ? undefined : request.previousResponseId,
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
      ...paramsOf(request, extras),
      stream,
    });
    this.body = { input: typeof input === "string" ? input : itemsToWire(input, backend, this.#originals), ...head };
  }

  /** The request that the wrapped model gets. Only what the ledger has changed or made is converted back. */
  fitted(given: object, { purpose, extendsPrompt, headers, signal, once }: SendInfo): ModelRequest {
    const request = this.#request;
    const isSummary = purpose === "summary" && !extendsPrompt;
    const sent = isSummary && this.#backend.api === "chat" ? withoutChatOnly(objectOf(given)) : objectOf(given);
    const { instructions, input } = sent;
    const settings = changedSettings(request, this.body, sent, this.#backend);
    const changes: Partial<ModelRequest> & { _internal: object } = {
      systemInstructions: typeof instructions === "string" ? instructions : undefined,
      input: typeof input === "string" ? input : itemsFromWire(objectsOf(input), this.#originals),
      modelSettings: withHeaders(settings, headers, this.#backend),
      signal,
      ...(isSummary
        ? { tools: [], handoffs: [], outputType: "text", prompt: undefined }
        : this.#tools(objectsOf(sent.tools))),
      // This is how the SDK's runner switches off the OpenAI client's retries, which would resend a refused body.
      _internal: { ...objectOf(field(request, "_internal")), ...(!once && { runnerManagedRetry: true }) },
    };
    return { ...request, ...changes };
  }

  /** The caller's tools and handoffs, then Read. A description or schema is replaced only if it was redacted. */
  #tools(sent: readonly JsonObject[]): Pick<ModelRequest, "tools" | "handoffs"> {
    const { tools, handoffs } = this.#request;
    const written = objectsOf(this.body.tools);
    const reworded = <T>(original: T, at: number, [descriptionKey, schemaKey]: [string, string]): T => {
      const { type, description, parameters } = sent[at] ?? {};
      if (type !== "function" || sent[at] === written[at]) return original;
      return { ...original, [descriptionKey]: description, [schemaKey]: parameters };
    };
    return {
      tools: [
        ...tools.map((tool, at) => reworded(tool, at, ["description", "parameters"])),
        ...(sent.slice(written.length) as SerializedTool[]),
      ],
      handoffs: handoffs.map((each, at) => reworded(each, tools.length + at, ["toolDescription", "inputJsonSchema"])),
    };
  }
}

/** A summary is plain text, and the Responses dialect does not know the Chat API's ways to ask for something else. */
function withoutChatOnly(body: JsonObject): JsonObject {
  return omit(body, ["response_format", "stop", "logit_bias", "prediction", "audio", "modalities"]);
}

function toolToWire(tool: SerializedTool): object {
  if (tool.type === "function") {
    const { type, name, description, parameters, strict } = tool;
    return { type, name, description, parameters, strict };
  }
  return omit(plainJson(tool.type === "hosted_tool" ? { type: tool.name, ...tool.providerData } : tool), ["name"]);
}
