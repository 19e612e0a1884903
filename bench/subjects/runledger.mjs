// A subject keeps one session in a folder. It takes steps, gives the next context and closes; a peer also takes compactions.
import { createRequire } from "node:module";
import { openLedger } from "runledger";
import { loadSqlite } from "../support/sqlite.mjs";
import { characters, indexOfCall, REPLY, SYSTEM, TOOL, WINDOW } from "../workload.mjs";

// runledger loads these two at first use. That counts as module loading, as the peers' imports do.
loadSqlite();
createRequire(import.meta.url)("@pydantic/genai-prices");

const params = { model: "claude-sonnet-4-5", max_tokens: 4096 };
const tools = [
  {
    name: TOOL,
    description: "Reads a file.",
    parameters: { type: "object", properties: { path: { type: "string" } } },
  },
];
const SUMMARY = "The review has covered the storage and parsing modules, and found two unchecked errors. ".repeat(45);
const CHARACTERS_PER_TOKEN = 3.6;

export const SETTINGS = { window: WINDOW, system: SYSTEM, tools };
export const tokensIn = (value) => Math.ceil(characters(value) / CHARACTERS_PER_TOKEN);

/** A provider's answer to a step, or with no step to a summary request. */
function answer(body, step) {
  const content = [{ type: "text", text: step?.text ?? SUMMARY }];
  if (step) content.push({ type: "tool_use", id: step.callId, name: TOOL, input: step.input });
  const usage = { input_tokens: tokensIn(body), output_tokens: tokensIn(content) };
  const stop_reason = step ? "tool_use" : "end_turn";
  return { id: "msg", type: "message", role: "assistant", model: params.model, content, stop_reason, usage };
}

const planning = { params, send: (body) => answer(body) };

export const turnEvents = ({ user }) => [
  { type: "model.responded", payload: { content: [{ type: "text", text: REPLY }], stopReason: "end" } },
  { type: "user.message", payload: { content: user } },
];

/** Takes one step as an agent does, and gives the milliseconds of its parts, less the stand-in provider's own. */
export async function drive(session, step) {
  const marks = [performance.now()];
  const mark = () => marks.push(performance.now());
  if (step.user) await session.append(turnEvents(step));
  const send = (body, { purpose }) => {
    if (purpose === "summary") return answer(body);
    mark();
    const response = answer(body, step);
    mark();
    return response;
  };
  const { calls } = await session.callModel("anthropic", send, { params });
  mark();
  await session.runTool(calls[0], () => mark() && step.result);
  mark();
  if (marks.length !== 6) throw new Error(`Step ${step.index} did not make one request and run one tool.`);
  const part = (at) => marks[at + 1] - marks[at];
  return { request: part(0), response: part(2), "tool start": part(3), "tool result": part(4) };
}

export const compact = (session) => session.compact({ dialect: "anthropic", ...planning });

/** For each checkpoint after `from`: the step that it came after, the first step that it kept, and its summary. */
export async function compactionPoints(session, from = 0) {
  const points = [];
  // `checkpoints()` would hold them all at once, and add that to the peak of memory that is being measured.
  for await (const { seq, payload } of session.events({ from: from + 1, types: ["context.compacted"] })) {
    const { throughSeq, summary } = payload;
    const kept = [];
    for await (const { payload: answer } of session.events({
      from: throughSeq + 1,
      to: seq,
      types: ["model.responded"],
    }))
      if (answer.stopReason === "calls") kept.push(indexOfCall(answer.content.at(-1).id));
    if (kept.length === 0) throw new Error(`The checkpoint at seq ${seq} keeps no step.`);
    if (!summary) throw new Error(`The checkpoint at seq ${seq} has no summary of its own.`);
    points.push({ after: kept.at(-1), keepFrom: kept[0], summary });
  }
  return points;
}

/** The bytes of all the session's payloads, as the JSON text that is hashed. */
export async function payloadBytes(folder) {
  const { session, close } = await open(folder);
  let bytes = 0;
  for await (const { payload } of session.events()) bytes += Buffer.byteLength(JSON.stringify(payload));
  await close();
  return bytes;
}

export async function open(folder) {
  const ledger = await openLedger(folder);
  const session = await ledger.session("bench", SETTINGS);
  return {
    session,
    step: (step) => drive(session, step),
    context: async () => (await session.context("anthropic", planning)).body,
    close: () => ledger.close(),
  };
}
