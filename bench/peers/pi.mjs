import { SessionManager } from "@mariozechner/pi-coding-agent";
import { REPLY, TOOL } from "../workload.mjs";

const zero = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
const origin = { api: "anthropic-messages", provider: "anthropic", model: "claude-sonnet-4-5" };
const usage = { ...zero, totalTokens: 0, cost: { ...zero, total: 0 } };

export async function open(folder) {
  // `SessionManager.open` parses the file twice, and this does so once.
  const manager = SessionManager.continueRecent(folder, folder);
  const append = (message) => manager.appendMessage({ ...message, timestamp: Date.now() });
  const entries = new Map();
  return {
    step({ index, user, text, callId, input, result }) {
      if (user)
        append({ role: "assistant", content: [{ type: "text", text: REPLY }], ...origin, usage, stopReason: "stop" });
      if (user) append({ role: "user", content: user });
      const content = [
        { type: "text", text },
        { type: "toolCall", id: callId, name: TOOL, arguments: input },
      ];
      entries.set(index, append({ role: "assistant", content, ...origin, usage, stopReason: "toolUse" }));
      const output = [{ type: "text", text: result }];
      append({ role: "toolResult", toolCallId: callId, toolName: TOOL, content: output, isError: false });
    },
    compact: ({ keepFrom, summary }) => manager.appendCompaction(summary, entries.get(keepFrom), 0),
    context: () => manager.buildSessionContext().messages,
    close() {},
  };
}
