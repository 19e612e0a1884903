import { isSummariser, type Summariser } from "@runledger/agent";
import { callback, checkedInUse, optionsSchema, signal, text } from "@runledger/engine";
import { quote, RunledgerError } from "@runledger/events";
import { type AnyWorker, adaptProjectors, BUILT_IN_PROJECTORS, type CustomProjector } from "@runledger/projections";
import * as z from "zod";

/** Something that a worker did or met. It never holds a payload. */
export interface WorkLog {
  level: "info" | "warning";
  event:
    | "started"
    | "stopped"
    | "taken-over"
    | "fenced"
    | "parked"
    | "store-failed"
    | "store-recovered"
    | "backfill-queued"
    | "retired"
    | "summarised"
    | "summary-wasted";
  message: string;
  projector?: string;
  version?: number;
  session?: string;
}

export const workOptions = optionsSchema({
  /** The names of the projectors to run. The default is all: the built-in ones and the ledger's `projectors`. */
  projectors: checkedInUse<readonly string[]>(),
  /** Stops the worker. */
  signal: signal,
  /** How long a dead or stalled worker keeps its sessions from the others. The default is 10,000. */
  leaseMs: checkedInUse<number>(),
  /** The pause between two looks for work. The default is 25. */
  pollMs: checkedInUse<number>(),
  /** How long after its last worker a version is removed, while another version runs. The default is 600,000. */
  retireAfterMs: checkedInUse<number>(),
  /** With this, the worker also summarises active sessions shortly before one of their steps would have to. */
  summariseAhead: z
    .strictObject({
      summariser: z.custom<Summariser>(isSummariser, "a function, or a model with a `send` function, is required"),
      focus: text,
    })
    .optional(),
  log: callback(),
});

/** How a worker runs. */
export interface WorkOptions extends z.input<typeof workOptions> {
  /** By default, warnings go to the ledger's `onNotice`. */
  log?(entry: WorkLog): void;
}

export interface Timing {
  leaseMs: number;
  pollMs: number;
  retireAfterMs: number;
}

/** A longer wait overflows a timer. */
const MAX_MS = 2 ** 31 - 1;
const MIN_LEASE_MS = 100;

export function timingOf({ leaseMs = 10_000, pollMs = 25, retireAfterMs = 600_000 }: WorkOptions): Timing {
  const timing = { leaseMs, pollMs, retireAfterMs };
  for (const [name, value] of Object.entries(timing)) {
    const least = name === "leaseMs" ? MIN_LEASE_MS : 1;
    if (!Number.isInteger(value) || value < least || value > MAX_MS)
      throw new RunledgerError("invalid_input", `A worker's ${name} is a whole number from ${least} to ${MAX_MS}.`);
  }
  return timing;
}

export function chosenWorkers(all: readonly AnyWorker[], options: WorkOptions): AnyWorker[] {
  const names = all.map(({ id }) => id.projector);
  const chosen = chosenAmong(names, options);
  return all.filter(({ id }) => chosen.includes(id.projector));
}

/** Refuses, with no store, the projectors and times that a worker would on a ledger with these `custom` projectors. */
export function checkWork(options: WorkOptions, custom: readonly CustomProjector[]): void {
  timingOf(options);
  chosenAmong([...BUILT_IN_PROJECTORS, ...adaptProjectors(custom).map(({ name }) => name)], options);
}

function chosenAmong(names: readonly string[], { projectors, summariseAhead }: WorkOptions): readonly string[] {
  const chosen = projectors ?? names;
  const choices = `Choose from ${names.join(", ")}.`;
  if (!Array.isArray(chosen) || (chosen.length === 0 && !summariseAhead))
    throw new RunledgerError("invalid_input", `A worker needs a list of projectors. ${choices}`);
  for (const name of chosen)
    if (!names.includes(name))
      throw new RunledgerError("invalid_input", `There is no projector ${quote(String(name))}. ${choices}`);
  return chosen;
}
