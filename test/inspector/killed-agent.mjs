// An agent that starts a tool, says which call it is, and stays inside it until it is killed.
import { openLedger } from "../../dist/index.js";

const [store, input] = process.argv.slice(2);
const session = await (await openLedger(store)).session("killed");
const { events } = await session.append([
  { type: "user.message", payload: { content: "Deploy it." } },
  { type: "model.responded", payload: { content: [{ type: "call", id: "a", name: "deploy", arguments: input }] } },
]);
await session.runTool({ eventId: events[1].id, index: 0 }, () => {
  console.log(`${events[1].id}-0`);
  return new Promise(() => setInterval(() => {}, 1000));
});
