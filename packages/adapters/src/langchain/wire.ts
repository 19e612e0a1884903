import { AIMessage, type BaseMessage, type ContentBlock, HumanMessage, ToolMessage } from "@langchain/core/messages";

/** Puts messages in the form from which a kind of model makes a request that the strictest servers take. */
export function keepToWireRules(llmType: string, messages: BaseMessage[]): BaseMessage[] {
  if (llmType === "openai") messages.forEach(keepToOpenAiSchema);
  return llmType === "anthropic" ? alternating(messages) : messages;
}

/** ChatOpenAI would send a name on a result and blank text beside calls, which strict compatible servers refuse. */
function keepToOpenAiSchema(message: BaseMessage): void {
  if (message.type === "tool") message.name = undefined;
  if (!AIMessage.isInstance(message) || message.content !== "") return;
  if (Object.keys({ ...message.additional_kwargs, ...message.response_metadata }).length > 0) return;
  // In a message of standard blocks, no text is sent as null.
  message.content = (message.tool_calls ?? []).map((call) => ({ ...call, type: "tool_call" }));
  message.response_metadata = { output_version: "v1" };
}

/** ChatAnthropic sends each message as a turn of its own, so a summary or a notice would follow another user turn. */
function alternating(messages: readonly BaseMessage[]): BaseMessage[] {
  const turns: BaseMessage[] = [];
  for (const message of messages) {
    const start = turns.findLastIndex(({ type }) => type !== "human" && type !== "tool") + 1;
    const before = message.type === "human" ? turns.slice(start) : [];
    // It translates media in a result only while that is a message.
    const joins = before.length > 0 && before.every((each) => each.type === "human" || isText(each));
    turns.push(joins ? new HumanMessage({ content: [...turns.splice(start), message].flatMap(userBlocks) }) : message);
  }
  return turns;
}

function isText({ content }: BaseMessage): boolean {
  return typeof content === "string" || content.every(({ type }) => type === "text");
}

function userBlocks(message: BaseMessage): ContentBlock[] {
  const { content } = message;
  if (ToolMessage.isInstance(message)) return [{ type: "tool_result", content, tool_use_id: message.tool_call_id }];
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}
