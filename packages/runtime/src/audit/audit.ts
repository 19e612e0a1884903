import {
  checkName,
  type ErrorCode,
  hasCode,
  LedgerDamagedError,
  LedgerRegressedError,
  RunledgerError,
} from "@runledger/events";
import { acceptLostTail, type SessionLog, verifyChain } from "@runledger/ledger";
import type { KnownSession, OnReplay } from "@runledger/projections";
import type { Engine } from "../engine.ts";
import type { Proof, ProofOptions } from "../export/proof.ts";
import { Journal } from "../journal/journal.ts";
import { sessionNotFound } from "../listing.ts";
import { besideErasure } from "./beside-erasure.ts";
import { checkSession } from "./check-session.ts";
import { checkRequests } from "./reproduce.ts";

/** Something that a check found wrong. */
export interface Finding {
  session: string;
  seq?: number;
  code: ErrorCode | "checkpoint_unverified" | "projection_mismatch";
  /** The projector whose stored projection is at fault. */
  projector?: string;
  message: string;
}

/** A session that passed. */
export interface Audited {
  session: string;
  /** Its last seq, and its chain hash there. */
  events: number;
  head: string;
  /** How many requests were rendered again. */
  requests?: number;
  /** The seqs of its erased payloads, if it has any, and of the requests among them, which held something erased. */
  erased?: number[];
  unreproducible?: number[];
  /** How far the `head` or the `key` that was given vouches for it. */
  proof?: Proof;
  /** It is an export without payloads, so only its headers were checked. */
  redacted?: true;
}

/** The outcome of `verify` or `rebuild`. */
export interface Report {
  ok: boolean;
  sessions: Audited[];
  findings: Finding[];
}

/** The options of `ledger.rebuild`, which `ledger.verify` shares. */
export interface AuditOptions {
  /** Of all sessions, only those whose id starts with this. */
  prefix?: string;
  /** Each phase is a pass over the session's events. Its name is for showing, such as `chain` or `projections`. */
  onProgress?(session: string, seq: number, last: number, phase: string): void;
}

/** The options of `ledger.verify`. */
export interface VerifyOptions extends AuditOptions, ProofOptions {
  /** Also render every recorded request again, and compare it with its hash. */
  requests?: boolean;
  /** Do not compare the stored projections with a replay, which halves the work. */
  ledgerOnly?: boolean;
}

type Check = (
  engine: Engine,
  log: SessionLog,
  options: VerifyOptions,
) => Promise<{ findings: Finding[] } & Pick<Audited, "requests" | "erased" | "unreproducible">>;

/** Checks the chain, the checkpoints, the stored projections, and that the ledger has lost nothing that was projected. */
export async function verify(engine: Engine, name: string | undefined, options: VerifyOptions): Promise<Report> {
  const lost = await lostSessions(engine, name, options);
  const findings = lost.map((session) => findingOf(session.name, new LedgerRegressedError(session.name, 1)));
  return audit(engine, name, verifySession, options, findings, lost.length > 0);
}

/** Drops projections and replays them, which also accepts a lost tail. */
export async function rebuild(engine: Engine, name: string | undefined, options: AuditOptions): Promise<Report> {
  const lost = await lostSessions(engine, name, options);
  for (const { uid } of lost) await engine.dropDerived(uid);
  return audit(engine, name, rebuildSession, options, [], lost.length > 0);
}

async function lostSessions(
  engine: Engine,
  name: string | undefined,
  { prefix = "" }: AuditOptions,
): Promise<KnownSession[]> {
  if (name !== undefined) checkName("session id", name);
  return (await engine.lostSessions(name)).filter((session) => session.name.startsWith(prefix));
}

async function audit(
  engine: Engine,
  name: string | undefined,
  check: Check,
  options: AuditOptions,
  findings: Finding[],
  wasLost: boolean,
): Promise<Report> {
  const sessions: Report["sessions"] = [];
  const only = name === undefined ? undefined : await engine.events.find(name);
  if (name !== undefined && !only && !wasLost) throw sessionNotFound(name);
  for await (const info of name === undefined ? engine.events.list(options) : only ? [only.info] : []) {
    try {
      const log = await engine.events.open(info);
      await engine.purger.checkAll(log);
      const { findings: found, ...facts } = await besideErasure(engine, log, () => check(engine, log, options));
      const head = await log.head();
      if (found.length === 0) sessions.push({ session: info.name, events: head.seq, head: head.hash, ...facts });
      findings.push(...found);
    } catch (error) {
      if (!(error instanceof RunledgerError)) throw error;
      // A session that is deleted while all are checked is no longer one of them.
      if (name !== undefined || error.code !== "session_not_found") findings.push(findingOf(info.name, error));
    }
  }
  return { ok: findings.length === 0, sessions, findings };
}

function progressOf(log: SessionLog, { onProgress }: AuditOptions): (phase: string) => OnReplay {
  return (phase) => (seq, last) => onProgress?.(log.name, seq, last, phase);
}

const verifySession: Check = async (engine, log, { onProgress, requests: withRequests, ledgerOnly }) => {
  const during = progressOf(log, { onProgress });
  const projectors = ledgerOnly ? [] : engine.allWorkers.map(({ projector }) => projector);
  const { findings, erased } = await checkSession(engine, log, projectors, during);
  const erasures = erasedSeqs(erased);
  if (!withRequests) return { findings, ...erasures };
  let requests = 0;
  for await (const { seq, error } of checkRequests(new Journal(engine, log), { onReplay: during("requests") })) {
    requests++;
    if (error) findings.push({ ...findingOf(log.name, error), seq });
  }
  return { findings, requests, ...erasures };
};

const rebuildSession: Check = async (engine, log, { onProgress }) => {
  const during = progressOf(log, { onProgress });
  // Projections of a damaged ledger may be the only copy left of what it held, so they are not dropped.
  log.forgetHead();
  await verifyChain(log, (_page, seq, last) => during("chain")(seq, last)).catch((error: unknown) => {
    if (!hasCode(error, "ledger_regressed")) throw error;
  });
  await acceptLostTail(log);
  during("drop")(0, log.seq);
  await engine.rebuild(log, engine.allWorkers, during("projections"));
  return { findings: [] };
};

/** `erased` has the types of the erased events, by seq. */
export function erasedSeqs(erased: ReadonlyMap<number, string>): Pick<Audited, "erased" | "unreproducible"> {
  const seqs = [...erased.keys()];
  const unreproducible = seqs.filter((seq) => erased.get(seq) === "model.requested");
  return erased.size > 0 ? { erased: seqs, unreproducible } : {};
}

function findingOf(session: string, error: RunledgerError): Finding {
  const seq = error instanceof LedgerDamagedError || error instanceof LedgerRegressedError ? error.seq : undefined;
  return { session, seq, code: error.code, message: error.message };
}
