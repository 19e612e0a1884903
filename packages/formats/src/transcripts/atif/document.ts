import { isJsonObject, type Json, type JsonObject, quote, setMember } from "@runledger/events";
import { malformed } from "../../parsing/fields.ts";
import { splitDocument } from "../document.ts";
import type { Lost } from "../records.ts";
import type { TranscriptFolder, TranscriptText } from "../text.ts";

export const STEPS = "steps";

/** One trajectory, of its own file or embedded in another. */
export interface Trajectory {
  /** All but its steps. */
  fields: JsonObject;
  steps: { value: Json; line: number; path: string }[];
  /** What goes before the name of one of its fields in a message. */
  prefix: string;
  lineOf(field: string): number;
  folder?: TranscriptFolder;
  /** Reports damage at a line of its file. */
  damage(line: number, problem: string, lost?: Lost): void;
}

/** Whether these fields of a JSON object make it a trajectory. Harbor's own models let the version be left out. */
export function showsTrajectory(fields: ReadonlyMap<string, Json | undefined>): boolean {
  const [version, agent] = [fields.get("schema_version"), fields.get("agent")];
  if (version !== undefined) return typeof version === "string" && /^ATIF/i.test(version);
  return isJsonObject(agent) && "name" in agent && "version" in agent && Array.isArray(fields.get(STEPS));
}

/** Reads a whole file, since the fields that its steps need may follow them. */
export async function loadTrajectory(text: TranscriptText, damage: Trajectory["damage"]): Promise<Trajectory> {
  const [fields, lines]: [JsonObject, Map<string, number>] = [{}, new Map()];
  const steps: Trajectory["steps"] = [];
  for await (const record of splitDocument(text.chunks(), [STEPS])) {
    const { field, line, index } = record;
    if (record.damage !== undefined) damage(line, record.damage, record.lost);
    else if (field === undefined) steps.push({ value: record.value, line, path: `${STEPS}[${index}]` });
    else {
      setMember(fields, field, record.value);
      lines.set(field, line);
    }
  }
  return { fields, steps, prefix: "", lineOf: (field) => lines.get(field) ?? 1, folder: text.folder, damage };
}

/** The entry at `index` of a trajectory's `subagent_trajectories`. */
export function embeddedTrajectory(parent: Trajectory, fields: JsonObject, index: number): Trajectory {
  const line = parent.lineOf("subagent_trajectories");
  const prefix = `${parent.prefix}subagent_trajectories[${index}].`;
  const steps = Array.isArray(fields.steps) ? fields.steps : [];
  return {
    ...parent,
    fields,
    steps: steps.map((value, at) => ({ value, line, path: `${prefix}${STEPS}[${at}]` })),
    prefix,
    lineOf: () => line,
  };
}

/** A later minor version only adds fields, which are kept. Another major one may mean anything. */
export function checkVersion({ fields: { schema_version: version }, prefix }: Trajectory): void {
  if (version === undefined || /^ATIF-v1\.\d+$/i.test(String(version))) return;
  throw malformed(`${prefix}schema_version`, `${quote(String(version))} is not known here; ATIF-v1.x is`);
}
