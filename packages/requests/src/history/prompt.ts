import { checkSettings, type SessionWriter } from "@runledger/engine";
import { isJsonObject, prepareEvent } from "@runledger/events";
import { type Config, type Transcript, unmarkedJson } from "@runledger/projections";
import type { SentRequest } from "./request.ts";

type Prompt = Pick<Config, "system" | "tools">;

const comparables = new WeakMap<object, string>();

/** A system prompt or a list of tools as text to compare. A cache marker that has moved is no difference. */
function comparable(value: Prompt[keyof Prompt] = []): string {
  if (typeof value === "string") return value === "" ? "[]" : unmarkedJson([{ type: "text", text: value }]);
  const bare = (each: unknown): unknown =>
    isJsonObject(each) && isJsonObject(each.native) ? { ...each, native: each.native.fields } : each;
  const text = comparables.get(value) ?? unmarkedJson(value.map(bare));
  comparables.set(value, text);
  return text;
}

/** A request's system prompt and tools as they would be recorded. */
function promptOf({ system = [], tools = [] }: SentRequest): Prompt {
  // Only media are stored in another form, and checking takes as long as the rest of a small request.
  const hasMedia = typeof system !== "string" && system.some(({ type }) => type === "media");
  return { system: hasMedia ? checkSettings({ system }).system : (system as Config["system"]), tools };
}

export function sameSystem(request: SentRequest, { system }: Config): boolean {
  return comparable(promptOf(request).system) === comparable(system);
}

export function samePrompt(request: SentRequest, config: Config): boolean {
  return sameSystem(request, config) && comparable(request.tools) === comparable(config.tools);
}

/** Whether a request is to the agent that a conversation is with. Its system prompt may hold the time, say. */
export function sameAgent(request: SentRequest, config: Config): boolean {
  const names = ({ tools = [] }: Pick<Prompt, "tools">): string => tools.map(({ name }) => name).join();
  return sameSystem(request, config) || (names(request) !== "" && names(request) === names(config));
}

/** Records what differs of a request's system prompt and tools. A supplied history keeps a prompt that the request lacks. */
export async function recordPrompt(
  writer: SessionWriter,
  request: SentRequest,
  supplied: boolean,
  { view: { config }, at }: Transcript,
): Promise<void> {
  const { system = [] } = request;
  const tools = writer.credentials.hideInTools(request.tools ?? []);
  const keepsSystem = (supplied && request.system === undefined) || sameSystem(request, config);
  const payload = { ...(!keepsSystem && { system }), ...(comparable(tools) !== comparable(config.tools) && { tools }) };
  if (Object.keys(payload).length === 0) return;
  checkSettings(payload);
  await writer.append([prepareEvent({ type: "session.configured", payload }, "options")], { expectedSeq: at.seq });
}
