import type { Backlog, Projector, WorkLog, WorkOptions } from "@runledger/runtime";
import { type Command, Option } from "commander";
import { UsageError } from "../errors.ts";
import { defaultExport } from "../modules.ts";
import { collect, positive } from "../options.ts";
import { counted, logLine, number, oneLine, print, printJson, table, timestamp } from "../output.ts";
import { type Common, withLedger } from "../store.ts";
import { type SummariserFlags, summariserOf, withSummariserOptions } from "../summariser.ts";

interface Flags extends Common, SummariserFlags {
  projector?: string[];
  load?: string[];
  leaseMs?: number;
  cachedSessions?: number;
  status?: boolean;
  summariseAhead?: boolean;
}

export function addWorker(program: Command): void {
  const command = program
    .command("worker")
    .summary("keep the projections up to date, in a process of its own")
    .description(
      "Run projectors for every session of the store, until SIGTERM or SIGINT. Any number of workers may run at " +
        "once, and each takes over from one that dies. It logs JSON lines to standard error.",
    )
    .option(
      "--projector <name>",
      "transcript, archive, checkpoints, fingerprints, bill, index or a loaded one (repeatable; default: all)",
      collect,
    )
    .option("--load <module>", "a file whose default export is a projector, or an array of them (repeatable)", collect)
    .option("--lease-ms <ms>", "how long a dead worker keeps its sessions from the others (default: 10000)", positive)
    .option("--cached-sessions <count>", "how many sessions' states stay in memory (default: 128)", positive)
    .option("--summarise-ahead", "summarise active sessions shortly before a step would have to")
    .addOption(
      new Option("--status", "show the backlog and the parked sessions, and exit").conflicts([
        "summariseAhead",
        "projector",
      ]),
    );
  withSummariserOptions(command, "focus").action(() => {
    const flags = command.optsWithGlobals<Flags>();
    return flags.status ? showStatus(flags) : run(flags);
  });
}

async function run(flags: Flags): Promise<void> {
  const stopping = new AbortController();
  // A second signal of the same kind ends the process at once, which loses nothing.
  for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => stopping.abort());
  const { projector: projectors, leaseMs, cachedSessions } = flags;
  const options = { projectors, leaseMs, summariseAhead: await aheadOf(flags), signal: stopping.signal, log };
  const loaded = await loadProjectors(flags.load ?? []);
  // A flag that is refused must leave no store behind.
  const { checkWork } = await import("@runledger/workers");
  checkWork(options, loaded);
  await withLedger(flags, (ledger) => ledger.work(options), {
    create: true,
    projectors: loaded,
    cachedSessions,
    background: false,
    onNotice: ({ level, code, session, message }) => {
      if (level === "warning") log({ level, event: code, session, message });
    },
  });
}

function log(entry: Omit<WorkLog, "event"> & { event: string }): void {
  logLine({ pid: process.pid, ...entry });
}

async function aheadOf(flags: Flags): Promise<WorkOptions["summariseAhead"]> {
  const summariser = await summariserOf(flags);
  if (summariser && flags.summariseAhead) return { summariser, focus: flags.focus };
  if (summariser || flags.summariseAhead)
    throw new UsageError("--summarise-ahead, --summariser and --summariser-model go together.");
  return undefined;
}

async function loadProjectors(paths: readonly string[]): Promise<Projector[]> {
  const projectors: Projector[] = [];
  for (const path of paths)
    projectors.push(...[await defaultExport<Projector | Projector[]>(path, "a projector, or an array of them")].flat());
  return projectors;
}

async function showStatus(flags: Flags): Promise<void> {
  const backlog = await withLedger(flags, (ledger) => ledger.backlog());
  if (flags.json) return printJson(backlog);
  if (backlog.length === 0) return print("No worker has run on this store in the last day.");
  const rows = backlog.map(({ projector, version, running, backfilling, pending, lagMs, parkedCount }) => {
    const state = running ? (backfilling ? "backfilling" : "running") : "no worker";
    return [projector, version, state, pending, lagMs, parkedCount];
  });
  const heading = ["PROJECTOR", "VERSION", "STATE", "PENDING", "LAG MS", "PARKED"];
  return print(table([heading, ...rows]), backlog.flatMap(describeParked));
}

function describeParked({ projector, version, parked, parkedCount }: Backlog): string[] {
  if (parkedCount === 0) return [];
  const lines = parked.map(
    ({ session, failures, retryAt, error }) =>
      `  ${oneLine(session)}: ${counted(failures, "failure")}, next try at ${timestamp(retryAt)}. ${oneLine(error)}`,
  );
  const rest = parkedCount > parked.length ? [`  and ${number(parkedCount - parked.length)} more`] : [];
  return ["", `Parked for ${projector} ${version}:`, ...lines, ...rest];
}
