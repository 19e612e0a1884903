// One long invocation of an agent's two nodes, so that recording a step never has to load the state.
import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { AIMessage, HumanMessage, RemoveMessage, ToolMessage } from "@langchain/core/messages";
import {
  END,
  MessagesDeltaValue,
  MessagesValue,
  REMOVE_ALL_MESSAGES,
  START,
  StateGraph,
  StateSchema,
} from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { Database, loadSqlite } from "../support/sqlite.mjs";
import { REPLY, TOOL } from "../workload.mjs";

loadSqlite();

const thread = { configurable: { thread_id: "bench" } };

function answer({ index, user, text, callId, input }) {
  const asked = user
    ? [new AIMessage({ id: `reply${index}`, content: REPLY }), new HumanMessage({ id: `user${index}`, content: user })]
    : [];
  const calls = [{ id: callId, name: TOOL, args: input }];
  return [...asked, new AIMessage({ id: `step${index}`, content: text, tool_calls: calls })];
}

function compacted(messages, { after, keepFrom, summary }) {
  const kept = messages.slice(messages.findIndex(({ id }) => id === `step${keepFrom}`));
  return [
    new RemoveMessage({ id: REMOVE_ALL_MESSAGES }),
    new HumanMessage({ id: `summary${after}`, content: summary }),
    ...kept,
  ];
}

export async function open(folder, { delta }) {
  // This is runledger's build of the driver, with the settings that the saver's own `fromConnString` gives.
  const db = new Database(join(folder, "checkpoints.db"));
  const turns = new EventEmitter();
  let [job, running] = [];
  const graph = new StateGraph(new StateSchema({ messages: delta ? MessagesDeltaValue : MessagesValue }))
    .addNode("agent", async ({ messages }) => {
      const next = once(turns, "job");
      turns.emit("ready");
      [job] = await next;
      return job.step ? { messages: answer(job.step) } : job.point ? { messages: compacted(messages, job.point) } : {};
    })
    .addNode("tools", () => {
      const { index, result, callId } = job.step;
      return { messages: [new ToolMessage({ id: `result${index}`, content: result, tool_call_id: callId })] };
    })
    .addEdge(START, "agent")
    .addConditionalEdges("agent", () => (job.step ? "tools" : job.point ? "agent" : END))
    .addEdge("tools", "agent")
    .compile({ checkpointer: new SqliteSaver(db) });

  /** With `sync`, the agent's node is entered again only once the last checkpoint is written. */
  async function give(next) {
    if (!running) {
      running = graph.invoke({ messages: [] }, { ...thread, durability: "sync", recursionLimit: 1e6 });
      await once(turns, "ready");
    }
    turns.emit("job", next);
    await once(turns, "ready");
  }

  return {
    step: (step) => give({ step }),
    compact: (point) => give({ point }),
    context: async () => (await graph.getState(thread)).values.messages,
    async close() {
      turns.emit("job", {});
      await running;
      db.close();
    },
  };
}
