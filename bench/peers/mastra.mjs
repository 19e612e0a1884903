import { existsSync } from "node:fs";
import { join } from "node:path";
import { LibSQLStore } from "@mastra/libsql";
import { Memory } from "@mastra/memory";
import { REPLY, TOOL } from "../workload.mjs";

const ids = { threadId: "bench", resourceId: "user" };
/** Mastra orders messages by time, so each step has a second of its own. */
const timeOf = (index, ms = 0) => new Date(Date.UTC(2025, 0, 2) + index * 1000 + ms);
const message = (id, role, createdAt, parts) => ({ id, role, createdAt, ...ids, content: { format: 2, parts } });

export async function open(folder) {
  const path = join(folder, "mastra.db");
  const exists = existsSync(path);
  // A store that has its tables need not check them again.
  const storage = new LibSQLStore({ id: "bench", url: `file:${path}`, disableInit: exists });
  const memory = new Memory({ storage });
  const thread = await (exists ? memory.getThreadById(ids) : memory.createThread({ ...ids, title: "bench" }));
  let start = thread.metadata?.start;
  return {
    async step({ index, user, text, callId, input, result }) {
      const toolInvocation = { state: "result", toolCallId: callId, toolName: TOOL, args: input, result };
      const parts = [
        { type: "text", text },
        { type: "tool-invocation", toolInvocation },
      ];
      const asked = user
        ? [
            message(`reply${index}`, "assistant", timeOf(index, -100), [{ type: "text", text: REPLY }]),
            message(`user${index}`, "user", timeOf(index), [{ type: "text", text: user }]),
          ]
        : [];
      await memory.saveMessages({
        messages: [...asked, message(`${callId}-step`, "assistant", timeOf(index, 500), parts)],
      });
    },
    /** It has no record of a compaction, so the summary is a message, and the thread notes where recall starts. */
    async compact({ after, keepFrom, summary }) {
      const at = timeOf(keepFrom, 250);
      start = at.toISOString();
      await memory.saveMessages({
        messages: [message(`summary${after}`, "user", at, [{ type: "text", text: summary }])],
      });
      await memory.updateThread({ id: ids.threadId, title: "bench", metadata: { start } });
    },
    async context() {
      const filter = start && { dateRange: { start: new Date(start) } };
      return (await memory.recall({ threadId: ids.threadId, perPage: false, filter })).messages;
    },
    close: () => storage.close(),
  };
}
