import { type Json, quote } from "@runledger/events";
import { objectOf } from "../../json.ts";
import { eachAt, malformed, objectAt, optionalStringAt } from "../../parsing/fields.ts";
import { problemOf } from "../damage.ts";
import { type CallAt, MAIN_THREAD } from "../entry.ts";
import { optionalText } from "../reader.ts";
import type { TranscriptFolder, TranscriptText, Unread } from "../text.ts";
import type { Thread } from "../thread.ts";
import type { Transcript } from "../transcript.ts";
import { checkVersion, embeddedTrajectory, loadTrajectory, showsTrajectory, type Trajectory } from "./document.ts";
import { presentFields } from "./format.ts";
import { parseStep } from "./step.ts";
import { type Delegation, StepWriter } from "./steps.ts";
import { parseTools } from "./tools.ts";

interface Output {
  damage: Trajectory["damage"];
  /** Gets a sentence that lacks its subject, which is the file. */
  warning(message: string): void;
  /** Hands on the entries so far. */
  flush(): Promise<void>;
}

/** A subagent's trajectory, and what it is known by. */
interface Child {
  trajectory: Trajectory;
  id: string;
  call?: CallAt;
}

type Referred = "continuation" | "subagent" | "media";

const URL_SCHEME = /^[a-z][a-z\d+.-]+:/i;

/** Adds a trajectory to a transcript, with its continuations and subagents. */
export async function readTrajectory(text: TranscriptText, transcript: Transcript, output: Output): Promise<void> {
  const root = await loadTrajectory(text, output.damage);
  transcript.id = optionalText(root.fields.session_id) ?? optionalText(root.fields.trajectory_id);
  await new TrajectoryReader(transcript, output).read(root, transcript.thread(MAIN_THREAD));
}

class TrajectoryReader {
  readonly #transcript: Transcript;
  readonly #output: Output;
  /** Each file is read once, so references cannot go round in a circle. */
  readonly #files = new Set<TranscriptText>();
  readonly #keys = new Set<string>();
  readonly #warned = new Set<string>();

  constructor(transcript: Transcript, output: Output) {
    this.#transcript = transcript;
    this.#output = output;
  }

  async read(first: Trajectory, thread: Thread): Promise<void> {
    const writer = new StepWriter(thread, (kind) => this.#transcript.skip(kind));
    const children: Child[] = [];
    const totals: Json[] = [];
    for (let part: Trajectory | undefined = first; part; part = await this.#continuation(part)) {
      if (!(await this.#open(part, writer))) break;
      await this.#steps(part, writer, part !== first, thread);
      for (const child of await this.#children(part, writer.takeDelegations())) children.push(child);
      if (part.fields.final_metrics) totals.push(part.fields.final_metrics);
    }
    writer.end();
    // Totals change as a trajectory grows, so in an event they would stop it from being imported again.
    const finalMetrics = totals.length > 0 ? totals : undefined;
    const branchedAt = optionalText(objectOf(objectOf(first.fields.extra).runledger).branched_at);
    thread.info.metadata = presentFields({ finalMetrics, branchedAt });
    if (thread.isEmpty) return;
    for (const child of children) await this.read(child.trajectory, this.#threadFor(child, first, thread));
  }

  /** Adds what a trajectory says of itself, and tells whether its steps can be read. */
  async #open(trajectory: Trajectory, writer: StepWriter): Promise<boolean> {
    const { fields, prefix, lineOf } = trajectory;
    const isKnown = await attempt(trajectory, lineOf("schema_version"), () => {
      checkVersion(trajectory);
      if (trajectory.steps.length === 0) throw malformed(`${prefix}steps`, "an array of one step or more is required");
      return true;
    });
    if (!isKnown) return false;
    const path = `${prefix}agent`;
    const agent = await attempt(trajectory, lineOf("agent"), () =>
      parseTools(objectAt(fields.agent ?? {}, path), path, (kind) => this.#transcript.skip(kind)),
    );
    const followed = { steps: null, subagent_trajectories: null, continued_trajectory_ref: null, final_metrics: null };
    const rest = presentFields({ ...fields, ...followed, agent: agent?.rest });
    writer.open(rest ?? {}, agent?.tools ?? [], { line: lineOf("agent") });
    return true;
  }

  async #steps(trajectory: Trajectory, writer: StepWriter, isContinuation: boolean, thread: Thread): Promise<void> {
    const model = optionalText(objectOf(trajectory.fields.agent).model_name);
    const load = (path: string): Promise<Uint8Array | undefined> =>
      this.#follow("media", path, trajectory, (folder) => folder.bytes(path));
    for (const [at, { value, line, path }] of trajectory.steps.entries()) {
      const step = await attempt(trajectory, line, () => parseStep(value, path, load));
      if (!step) continue;
      thread.info.time ??= step.time;
      writer.add({ ...step, model: step.model ?? model, place: { line, time: step.time } }, isContinuation && at === 0);
      await this.#output.flush();
    }
  }

  /** The subagents that steps refer to, and then the embedded ones that none does. */
  async #children(parent: Trajectory, delegations: readonly Delegation[]): Promise<Child[]> {
    const field = "subagent_trajectories";
    const entries = await attempt(parent, parent.lineOf(field), () =>
      eachAt(parent.fields[field], parent.prefix + field, (fields) => fields),
    );
    const embedded = (entries ?? []).map((fields, at): Child => {
      const id = optionalText(fields.trajectory_id) ?? optionalText(fields.session_id) ?? String(at + 1);
      return { trajectory: embeddedTrajectory(parent, fields, at), id };
    });
    const byId = new Map(embedded.map((child) => [child.trajectory.fields.trajectory_id, child]));
    const children = new Set<Child>();
    for (const { ref, call, line } of delegations) {
      const [id, path] = [optionalText(ref.trajectory_id), optionalText(ref.trajectory_path)];
      let child = id === undefined ? undefined : byId.get(id);
      if (!child && path) {
        const trajectory = await this.#load("subagent", path, parent, line);
        child = trajectory && { trajectory, id: id ?? optionalText(ref.session_id) ?? path.replace(/\.json$/, "") };
      } else if (!child) this.#warn("subagent", id ?? optionalText(ref.session_id) ?? "", "it is not in the file");
      if (!child) continue;
      child.call ??= call;
      children.add(child);
    }
    return [...new Set([...children, ...embedded])];
  }

  async #continuation(trajectory: Trajectory): Promise<Trajectory | undefined> {
    const field = "continued_trajectory_ref";
    const line = trajectory.lineOf(field);
    const path = await attempt(trajectory, line, () =>
      optionalStringAt(trajectory.fields[field], trajectory.prefix + field),
    );
    return path ? this.#load("continuation", path, trajectory, line) : undefined;
  }

  /** The trajectory in the file that `from` refers to at the line `at`. */
  async #load(what: Referred, path: string, from: Trajectory, at: number): Promise<Trajectory | undefined> {
    const text = await this.#follow(what, path, from, async (folder) => {
      const named = await folder.text(path);
      const renamed = "problem" in named && withPrefixOf(folder.fileName, path);
      const other = renamed ? await folder.text(renamed) : named;
      return "problem" in other ? named : other;
    });
    if (!text) return undefined;
    // A subagent that is resumed is referred to again.
    if (this.#files.has(text)) return what === "subagent" ? undefined : this.#warn(what, path, "it was read already");
    this.#files.add(text);
    const damage: Trajectory["damage"] = (line, problem, lost) => {
      const rest = lost === "rest" ? ", and nothing after that can be read" : "";
      const where = `in its ${what} ${text.label} at line ${line}, ${problem}${rest}`;
      from.damage(at, where, lost === "nothing" ? lost : undefined);
    };
    const found: Parameters<typeof damage>[] = [];
    const trajectory = await loadTrajectory(text, (...each) => void found.push(each));
    if (!showsTrajectory(new Map(Object.entries(trajectory.fields)))) return this.#warn(what, path, "it is not ATIF");
    for (const each of found) damage(...each);
    return { ...trajectory, damage };
  }

  async #follow<T extends object>(
    what: Referred,
    path: string,
    { folder }: Trajectory,
    read: (folder: TranscriptFolder) => Promise<T | Unread>,
  ): Promise<T | undefined> {
    if (URL_SCHEME.test(path)) return this.#warn(what, path, "an import fetches no URL");
    if (!folder) return this.#warn(what, path, "a stream has no folder to look in");
    const found = await read(folder);
    return "problem" in found ? this.#warn(what, path, found.problem) : found;
  }

  #warn(what: Referred, name: string, problem: string): undefined {
    const message = `refers to the ${what} ${quote(name)}, but ${problem}. It is left out.`;
    if (this.#warned.has(message)) return;
    this.#warned.add(message);
    this.#transcript.skip(`reference/${what}`);
    this.#output.warning(message);
  }

  /** Our own export names each trajectory as its session, and those names come back. */
  #threadFor({ id, call }: Child, parent: Trajectory, { info }: Thread): Thread {
    const parentId = optionalText(parent.fields.trajectory_id);
    const tail = parentId && id.startsWith(parentId) ? id.slice(parentId.length) : "";
    const isOwn = /^(\.|\/thread\/)\P{C}{1,200}$/u.test(tail);
    const stem = info.key + (isOwn ? tail : `.agent-${id.slice(-64).replace(/[^\w-]/g, "_")}`);
    let key = stem;
    for (let count = 2; this.#keys.has(key); count++) key = `${stem}-${count}`;
    this.#keys.add(key);
    const thread = this.#transcript.thread(key);
    const name = /^\/thread\/(.+)/.exec(key.slice(info.key.length))?.[1];
    Object.assign(thread.info, { parent: info.key, suffix: key, name, spawnCall: call });
    return thread;
  }
}

/** What `parse` gives, or `undefined` once its error has been reported as damage. */
async function attempt<T>(trajectory: Trajectory, line: number, parse: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await parse();
  } catch (error) {
    trajectory.damage(line, problemOf(error));
    return undefined;
  }
}

/**
 * Runs that are gathered in one folder get a prefix to their files' names, which their references lack:
 * `run.trajectory.json` refers to `run.trajectory.cont-1.json` as `trajectory.cont-1.json`.
 */
function withPrefixOf(fileName: string, path: string): string | undefined {
  const at = fileName.lastIndexOf("trajectory.");
  return at > 0 && /^trajectory\.[^/\\]+$/.test(path) ? fileName.slice(0, at) + path : undefined;
}
