import { type CarriedErasure, holdersOf } from "@runledger/engine";
import { bodyOf, checkName, decodeRecord, type Position, quote, RunledgerError } from "@runledger/events";
import {
  ChainRules,
  type EventLedger,
  erasedBy,
  erasuresOf,
  type LedgerStore,
  type Place,
  type SessionInfo,
} from "@runledger/ledger";
import { storedRecords } from "@runledger/ledger/export";
import { disownsCalls } from "@runledger/projections";
import { type ExportScan, OpenCalls, type Run, type SessionScan } from "./scan.ts";

/** A run of the export's events, and how much of it the store already has. */
export interface PlannedRun extends Run {
  known: SessionInfo | undefined;
  /** The seq of the session's last stored event, which may be past the run. */
  extent: number;
  /** Where to append the event which says that the session's open calls must never run in this store. */
  disownAfter?: Position;
}

/** What is to be done for the exported session, or for one of its threads. */
export interface Plan {
  scan: SessionScan;
  name: string;
  /** The last is its own. */
  runs: PlannedRun[];
  /** The seqs whose payloads the store lacks. */
  storedBlanks: Set<number>;
  /** The erasures that only one of the export and the store knows of. */
  erasures: CarriedErasure[];
  /** Erased payloads that a reader may meet before their `payload.erased` event has been stored. */
  blanks: Place[];
}

export const isLive = ({ known }: PlannedRun): boolean => known !== undefined && !known.retired;

const refusal = (problem: string, advice: string): RunledgerError =>
  new RunledgerError("conflict", `${problem}. Nothing was imported. ${advice}`);

/** The runs that stand in a section of the file itself, and not around it. */
export const writtenRuns = ({ runs, scan }: Plan): PlannedRun[] => runs.filter(({ from }) => from > scan.inherited);

/** Compares an export with a store. It writes nothing, so a refusal stores nothing. The session's plan comes first. */
export async function planRestore(
  events: EventLedger,
  scan: ExportScan,
  asked: string | undefined,
): Promise<[Plan, ...Plan[]]> {
  const own = await planSession(events, scan, await nameFor(events.store, scan, asked));
  const threads = new Map<string | undefined, Plan>();
  for (const thread of scan.threads) {
    const name = own.name + thread.head.name.slice(scan.head.name.length);
    await checkThreadName(events.store, thread, name);
    threads.set(thread.head.session, await planSession(events, thread, name, threads.get(thread.outer) ?? own));
  }
  return [own, ...threads.values()];
}

/** What a thread inherits has been compared for `outer`, and is not read again. */
async function planSession(events: EventLedger, scan: SessionScan, name: string, outer?: Plan): Promise<Plan> {
  const ledger = events.store;
  const { inherited } = scan;
  const runs = (outer?.runs ?? [])
    .filter(({ from }) => from <= inherited)
    .map((run) => ({ ...run, to: Math.min(run.to, inherited) }));
  const storedBlanks = new Set([...(outer?.storedBlanks ?? [])].filter((seq) => seq <= inherited));
  for (const scanned of scan.runs.slice(runs.length)) {
    const known = await ledger.findSession({ uid: scanned.uid });
    const run: PlannedRun = {
      ...scanned,
      known,
      extent: Math.max(scanned.from - 1, known ? await ledger.extent(scanned.uid) : 0),
    };
    await compare(ledger, scan, run, storedBlanks);
    run.disownAfter = await checkEnd(ledger, scan, run);
    runs.push(run);
  }
  const isHeld = (seq: number): boolean =>
    runs.some(({ from, to, extent }) => from <= seq && seq <= Math.min(to, extent));
  const own = runs.at(-1);
  // A live session has recorded the erasures in it already.
  const lacking = own && isLive(own) ? [] : [...storedBlanks].filter((seq) => !scan.erased.has(seq));
  const erasures = [
    ...fromExport(scan, (seq) => seq > inherited && isHeld(seq) && !storedBlanks.has(seq)),
    ...(await fromStore(events, scan, new Set(lacking))),
  ];
  if (erasures.length > 0 && ledger.cannotErase) {
    const problem = "The export and this store differ in what they have erased, so nothing was imported.";
    throw new RunledgerError("unsupported", `${problem} ${ledger.cannotErase}`);
  }
  const arriving = own && isLive(own) ? [...scan.erased.keys()].filter((seq) => !isHeld(seq)) : [];
  return {
    scan,
    name,
    runs,
    storedBlanks,
    erasures,
    blanks: [...lacking, ...arriving].map((seq) => placeOf(scan, seq)),
  };
}

function placeOf({ runs, head }: SessionScan, seq: number): Place {
  return [runs.find(({ to }) => seq <= to)?.uid ?? head.session, seq];
}

async function nameFor(store: LedgerStore, { head }: SessionScan, asked: string | undefined): Promise<string> {
  const known = await store.findSession({ uid: head.session });
  if (known && !known.retired) {
    if (asked === undefined || asked === known.name) return known.name;
    const problem = `This store holds the exported session already, as ${quote(known.name)}, and cannot hold it twice.`;
    throw new RunledgerError("session_exists", `${problem} Import it under that name, then fork it.`);
  }
  const name = asked ?? head.name;
  if (await store.findSession({ name })) throw nameTaken(name);
  return name;
}

/** A thread is found by its id, so it can have no other than this. */
async function checkThreadName(store: LedgerStore, { head }: SessionScan, name: string): Promise<void> {
  checkName("id for a thread of the imported session", name);
  const known = await store.findSession({ uid: head.session });
  if (known && !known.retired) {
    if (known.name === name) return;
    const problem = `This store holds the thread ${quote(name)} already, as ${quote(known.name)}, and cannot hold it twice.`;
    throw new RunledgerError(
      "session_exists",
      `${problem} Delete it here, or give the session the id that it is under.`,
    );
  }
  if (await store.findSession({ name })) throw nameTaken(name);
}

export function nameTaken(name: string): RunledgerError {
  const message = `Another session is called ${quote(name)}. Give the imported one another name with the session option.`;
  return new RunledgerError("session_exists", message);
}

/** Checks that what the store has of a run is the same, and notes which of its payloads are missing there. */
async function compare(
  store: LedgerStore,
  { hashes }: SessionScan,
  run: PlannedRun,
  blanks: Set<number>,
): Promise<void> {
  const { uid, known, from } = run;
  const differs = (seq: number, why: string): RunledgerError =>
    refusal(
      `Session ${quote(known?.name ?? uid)} differs from the export at seq ${seq}${why}`,
      "Import into another store, or delete the session here first.",
    );
  if (known && (known.parent?.seq ?? 0) !== from - 1) throw differs(from, "");
  const to = Math.min(run.to, run.extent);
  let next = from;
  for await (const record of storedRecords(store, () => uid, { from, to })) {
    if (record.hash !== hashes.at(next)) {
      const marked = disownsCalls(decodeRecord(record, uid, known?.name ?? uid));
      throw differs(next, marked ? ", where an earlier import marked the calls that were open" : "");
    }
    if (bodyOf(record).salt.length === 0) blanks.add(next);
    next++;
  }
  if (next <= to) throw differs(next, ", which this store has lost");
}

/**
 * Refuses an import that would leave a usable session ending inside a batch or with an unexplained erasure. Returns the
 * session's last position if it has open calls there.
 */
async function checkEnd(store: LedgerStore, scan: SessionScan, run: PlannedRun): Promise<Position | undefined> {
  const { uid, known, to, extent } = run;
  const isOwn = uid === scan.head.session;
  if (isLive(run) ? extent >= to : !isOwn) return undefined;
  if (extent > to) return checkStoredEnd(store, scan, run);
  if (!isOwn && (!run.endsBatch || [...scan.erased.keys()].some((seq) => extent < seq && seq <= to))) {
    const parent = quote(known?.name ?? uid);
    throw refusal(
      `The export inherits more of ${parent} than this store holds`,
      `Import a newer export of ${parent} first.`,
    );
  }
  return run.hasOpenCalls ? { seq: to, hash: scan.hashes.at(to) ?? "" } : undefined;
}

/**
 * As {@link checkEnd}, where a fork or an unfinished import left more of the session in the store than the export has.
 * Naming the session makes those events visible too.
 */
async function checkStoredEnd(store: LedgerStore, scan: SessionScan, run: PlannedRun): Promise<Position | undefined> {
  const { name } = scan.head;
  const rules = new ChainRules(name);
  const calls = new OpenCalls();
  const ownerOf = (seq: number): string => placeOf(scan, seq)[0];
  let batchEnd = 0;
  for await (const record of storedRecords(store, ownerOf, { from: 1, to: run.extent })) {
    const raw = decodeRecord(record, ownerOf(record.seq), name);
    calls.add(rules.add(raw));
    batchEnd = raw.batchEnd;
  }
  if (batchEnd !== run.extent || rules.unexplained.some((seq) => seq > run.to))
    throw refusal(`This store holds later events of ${quote(name)}, but only in part`, "Import a newer export of it.");
  return calls.any ? rules.head : undefined;
}

function fromExport(scan: SessionScan, isStillHere: (seq: number) => boolean): CarriedErasure[] {
  return scan.erasures
    .filter((erasure) => erasedBy(erasure).some(isStillHere))
    .map(({ seq, reason, derived = [] }) => ({
      via: scan.head.session,
      seq,
      reason,
      derived: derived.map((each) => placeOf(scan, each)),
    }));
}

/** Finds the erasures that this store recorded for the payloads in `lacking`. */
async function fromStore(events: EventLedger, scan: SessionScan, lacking: Set<number>): Promise<CarriedErasure[]> {
  const erasures: CarriedErasure[] = [];
  for (const seq of lacking) {
    const found = await recordedErasure(events, placeOf(scan, seq));
    const erasure = found ?? { via: scan.head.session, seq, derived: [] };
    erasures.push(erasure);
    for (const [uid, each] of erasure.derived) if (placeOf(scan, each)[0] === uid) lacking.delete(each);
  }
  return erasures;
}

async function recordedErasure(events: EventLedger, place: Place): Promise<CarriedErasure | undefined> {
  for (const info of await holdersOf(events.store, place)) {
    if (info.retired) continue;
    const log = await events.open(info);
    for await (const erasure of erasuresOf(log, { from: place[1] })) {
      if (!erasedBy(erasure).includes(place[1])) continue;
      const { seq, reason, derived = [] } = erasure;
      return { via: info.uid, seq, reason, derived: derived.map((each) => [log.ownerOf(each), each]) };
    }
  }
  return undefined;
}
