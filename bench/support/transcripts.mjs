// The workload's steps as transcript files.
import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { REPLY, stepAt, TOOL } from "../workload.mjs";

/** The messages of the nth step, from 1, in the form of OpenAI Chat. */
export function chatMessages(n) {
  const { user, text, callId, input, result } = stepAt(-n);
  const call = { id: callId, type: "function", function: { name: TOOL, arguments: JSON.stringify(input) } };
  const opening = [
    { role: "assistant", content: REPLY },
    { role: "user", content: user },
  ];
  return [
    ...(n === 1 ? [{ role: "user", content: "Review the code." }] : user ? opening : []),
    { role: "assistant", content: text, tool_calls: [call] },
    { role: "tool", tool_call_id: callId, content: result },
  ];
}

function claudeMessage({ role, content, tool_calls: calls = [], tool_call_id: id }, uuid) {
  if (role === "user") return { role, content };
  if (role === "tool") return { role: "user", content: [{ type: "tool_result", tool_use_id: id, content }] };
  const uses = calls.map(({ id, function: { name, arguments: text } }) => ({
    type: "tool_use",
    id,
    name,
    input: JSON.parse(text),
  }));
  return { id: `msg_${uuid}`, role, model: "claude-sonnet-4-5", content: [{ type: "text", text: content }, ...uses] };
}

const uuidAt = (index) => `00000000-0000-4000-8000-${String(index).padStart(12, "0")}`;

/** How each kind of file writes its message at `index`, and how it ends. */
export const TRANSCRIPTS = {
  "Claude Code log": {
    record(chat, index) {
      const message = claudeMessage(chat, uuidAt(index));
      const links = { uuid: uuidAt(index), parentUuid: index > 0 ? uuidAt(index - 1) : null, sessionId: "review" };
      const timestamp = new Date(Date.UTC(2026, 0, 1) + 1000 * index).toISOString();
      return `${JSON.stringify({ type: message.role, ...links, timestamp, message })}\n`;
    },
    end: "",
  },
  "OpenAI Chat array": { record: (chat, index) => (index > 0 ? "," : "[") + JSON.stringify(chat), end: "]" },
};

/** Writes whole steps until there are that many `bytes` or `steps`, and gives the number of messages. */
export async function writeTranscript(path, kind, { bytes = Infinity, steps = Infinity }) {
  const { record, end } = TRANSCRIPTS[kind];
  let messages = 0;
  function* pieces() {
    for (let n = 1, written = 0; n <= steps && written < bytes; n++) {
      const piece = Buffer.from(
        chatMessages(n)
          .map((message) => record(message, messages++))
          .join(""),
      );
      written += piece.length;
      yield piece;
    }
    yield end;
  }
  await pipeline(pieces, createWriteStream(path));
  return messages;
}
