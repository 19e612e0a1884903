import {
  type Blobs,
  type ContentPart,
  detachMedia,
  type EventOf,
  hasCode,
  InvalidEventError,
  type Native,
  type Outcome,
  type Part,
  partsOf,
  type ToolDefinition,
} from "@runledger/events";
import { objectOf, type ParsedMessage, parseJson, parseRequest } from "@runledger/formats";

/** A message in a request's body. */
export interface Sent {
  role: ParsedMessage["role"];
  content: Part[];
  native?: Native;
  callId?: string;
  name?: string;
  outcome?: Outcome;
}

/** What an unfitted request gave the model. */
export interface Body {
  /** The system prompt in its own field, and the system messages that open the history. */
  instructions: ContentPart[];
  opening: ContentPart[];
  tools?: ToolDefinition[];
  messages: Sent[];
  /** It adds to a history that the provider holds, so it need not repeat any. */
  isChained: boolean;
  /** The id of the response that it goes on from. */
  previous?: string;
  /** It asks for several answers, of which only the first is recorded. */
  hasChoices: boolean;
}

const CHAINS = ["previous_response_id", "conversation", "thread"];
/** A framework's name for such a field is only in the reason. */
const CHAINED_REASON = /\b(previous_?response_?id|conversation(_?id)?)$/i;

/** It is `undefined` for a body that is not valid in its dialect. Media's bytes go into `blobs`. */
export function readBody({ payload }: EventOf<"model.requested">, blobs: Blobs): Body | undefined {
  const { dialect, unfitted: { body = "", reason = "" } = {} } = payload;
  const stored = (content: ParsedMessage["content"] = []): Part[] =>
    partsOf((detachMedia({ content }, blobs, "body") as { content: string | Part[] }).content);
  try {
    const parsed = parseJson(body);
    const { system, tools, messages, params } = parseRequest(dialect, parsed);
    const prompt = stored(system) as ContentPart[];
    const hasField = typeof objectOf(parsed).instructions === "string";
    const own = dialect === "openai-responses" ? Number(hasField) : prompt.length;
    return {
      instructions: prompt.slice(0, own),
      opening: prompt.slice(own),
      tools,
      messages: messages.map((message) => ({ ...message, content: stored(message.content) })),
      isChained: CHAINS.some((field) => params[field]) || CHAINED_REASON.test(reason),
      previous: typeof params.previous_response_id === "string" ? params.previous_response_id : undefined,
      hasChoices: reason === "n" || reason === "candidateCount",
    };
  } catch (error) {
    if (hasCode(error, "invalid_input") || error instanceof InvalidEventError) return undefined;
    throw error;
  }
}

/** Whether a message names an earlier answer's items, in place of repeating them. */
export function isReference({ content }: Sent): boolean {
  return content.some((part) => {
    if (part.type !== "opaque" || part.dialect !== "openai-responses") return false;
    const { type = "item_reference", id } = objectOf(part.data);
    return type === "item_reference" && id !== undefined;
  });
}
