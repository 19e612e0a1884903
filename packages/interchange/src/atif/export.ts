import type { Thread } from "@runledger/conversation";
import { callback, checkOptions, flag, optionsSchema } from "@runledger/engine";
import { type JsonObject, stringifyExact, type ToolDefinition } from "@runledger/events";
import { ATIF_VERSION, objectOf, objectsOf } from "@runledger/formats";
import type { Ledger } from "@runledger/runtime";
import manifest from "../../../../package.json" with { type: "json" };
import { conversationsOf, type History, readHistory } from "../history/history.ts";
import { Masking } from "../masking.ts";
import { type Interchange, type InterchangeOptions, nothingToExport, Omissions, outcomeOf } from "../outcome.ts";
import { locator, type SaveMedia } from "./content.ts";
import { finalMetricsOf } from "./metrics.ts";
import { extraOf, type Spawn, StepList } from "./steps.ts";

/** How `exportAtif` writes its trajectory. */
export interface AtifOptions extends InterchangeOptions {
  /**
   * Stores one piece of media under a file name, and gives the path from the trajectory to it, or a URL. Without it,
   * media are in the trajectory as `data:` URLs.
   */
  saveMedia?(name: string, bytes: Uint8Array): string | Promise<string>;
}

interface Job {
  ledger: Ledger;
  omissions: Omissions;
  rootId: string;
  threads: readonly Thread[];
  masking: Masking;
  saveMedia?: SaveMedia;
}

const atifOptions = optionsSchema({ mask: flag, saveMedia: callback() });
const NOTES = "Exported by runledger. Tool results are whole, even those that were later pruned from the context.";

/** A session as one trajectory in the Agent Trajectory Interchange Format, with its threads and subagents embedded. */
export async function exportAtif(ledger: Ledger, id: string, options: AtifOptions = {}): Promise<Interchange> {
  checkOptions("exportAtif", options, atifOptions);
  const [masking, omissions] = [await Masking.create(options.mask), new Omissions()];
  const threads = await conversationsOf(ledger).threads(id);
  const job: Job = { ledger, omissions, rootId: id, threads, masking, saveMedia: options.saveMedia };
  const trajectory = await trajectoryOf(job, id);
  if (!trajectory) throw nothingToExport(id);
  return outcomeOf(id, () => textOf(trajectory), masking, omissions);
}

/** It is `undefined` for a session with no step, which ATIF does not allow. */
async function trajectoryOf(
  job: Job,
  id: string,
  excludedAbove?: ReadonlySet<string>,
): Promise<JsonObject | undefined> {
  const { masking } = job;
  const history = await readHistory(job.ledger, id, job.omissions, excludedAbove);
  const children: JsonObject[] = [];
  const spawns: Spawn[] = [];
  for (const { id: child, seq, call } of job.threads.filter(({ parent }) => parent === id)) {
    // A subagent's prompt is a copy of its call's arguments, and the call's result is a copy of its last answer.
    if (call !== undefined && !holdsCall(history, seq, call)) {
      job.omissions.add("subagent of a removed call");
      continue;
    }
    const trajectory = await trajectoryOf(job, child, history.excluded);
    if (!trajectory) continue;
    children.push(trajectory);
    spawns.push({ id: String(trajectory.trajectory_id), seq, call });
  }
  const steps = await new StepList(history, spawns, masking, locator(history.media, job.saveMedia)).write();
  if (steps.length === 0) return undefined;
  return {
    schema_version: ATIF_VERSION,
    session_id: masking.text(job.rootId),
    trajectory_id: masking.text(id),
    agent: agentOf(history, steps, masking),
    notes: id === job.rootId ? NOTES : undefined,
    steps,
    final_metrics: finalMetricsOf(steps, history.turns),
    // The answers from before a transcript branched off another are on that one's bill.
    extra: extraOf(undefined, { branched_at: history.facts.source.imported?.branchedAt }),
    subagent_trajectories: children.length > 0 ? children : undefined,
  };
}

function holdsCall({ turns }: History, seq: number, call: number): boolean {
  return turns.some(
    (turn) =>
      turn.kind === "answer" &&
      turn.seq === seq &&
      turn.calls.some(({ index, isResultRemoved }) => index === call && !isResultRemoved),
  );
}

/** The agent that a session was imported from. Of any other, the ledger knows only that runledger recorded it. */
function agentOf({ facts, tools: recorded }: History, steps: readonly JsonObject[], masking: Masking): JsonObject {
  const { imported = {}, trajectory = {} } = facts.source;
  const isLog = ["pi", "claude-code", "codex"].includes(String(imported.format));
  const known = isLog ? { name: imported.format, version: imported.version } : objectOf(trajectory.agent);
  const { name, version } = typeof known.name === "string" ? known : manifest;
  const models = steps.filter(({ source }) => source === "agent").map((step) => step.model_name);
  const tools = recorded.map((tool) => masking.tool(tool));
  const opaque = tools.filter(({ type }) => type === "opaque");
  return {
    name: masking.text(String(name)),
    version: masking.text(String(version ?? "unknown")),
    // It is the default for steps that name no model, so it must not be given if the model of one is unknown.
    model_name: models.includes(undefined) ? undefined : models[0],
    tool_definitions: tools.length > opaque.length ? tools.flatMap(definitionOf) : undefined,
    extra: extraOf(masking.json(objectOf(objectOf(trajectory.agent).extra)), {
      tools: opaque.length > 0 ? opaque : undefined,
    }),
  };
}

function definitionOf(tool: ToolDefinition): JsonObject[] {
  if (tool.type === "opaque") return [];
  const { name, description, parameters } = tool;
  return [{ type: "function", function: { name, description, parameters } }];
}

/** Each step has a line, so that a file can be searched and compared, and damage can be found by its line. */
function textOf(trajectory: JsonObject): string {
  const members = Object.entries(trajectory).flatMap(([key, value]) => {
    if (value === undefined) return [];
    const write = key === "steps" ? stringifyExact : key === "subagent_trajectories" ? textOf : undefined;
    const lines = write && objectsOf(value).map((each) => write(each));
    return `"${key}":${lines ? `[\n${lines.join(",\n")}\n]` : stringifyExact(value)}`;
  });
  return `{${members.join(",\n")}}`;
}
