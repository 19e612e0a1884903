import { type Engine, sessionNotFound } from "@runledger/engine";
import { checkName, hasCode, LedgerDamagedError, LedgerRegressedError, RunledgerError } from "@runledger/events";
import { acceptLostTail, allDamage, type SessionLog, verifyChain } from "@runledger/ledger";
import type { KnownSession, OnReplay } from "@runledger/projections";
import { besideErasure } from "./beside-erasure.ts";
import { checkSession } from "./check-session.ts";
import type { AuditOptions, VerifyOptions } from "./options.ts";
import { type Audited, erasedSeqs, type Finding, type Report } from "./report.ts";
import { checkRequests } from "./reproduce.ts";

/** What an audit needs of an open store. It cannot record an event. */
export type AuditServices = Pick<
  Engine,
  "events" | "stores" | "projections" | "staleProjections" | "reader" | "lostSessions"
>;

type Check = (
  engine: AuditServices,
  log: SessionLog,
  options: VerifyOptions,
) => Promise<{ findings: Finding[] } & Pick<Audited, "requests" | "erased" | "unreproducible">>;

/** Checks the chain, the checkpoints, the stored projections, and that the ledger has lost nothing that was projected. */
export async function verify(engine: AuditServices, name: string | undefined, options: VerifyOptions): Promise<Report> {
  const lost = await lostSessions(engine, name, options);
  const findings = lost.map((session) => findingOf(session.name, new LedgerRegressedError(session.name, 1)));
  return audit(engine, name, verifySession, options, findings, lost.length > 0);
}

/** Drops projections and replays them, which also accepts a lost tail. */
export async function rebuild(engine: AuditServices, name: string | undefined, options: AuditOptions): Promise<Report> {
  const lost = await lostSessions(engine, name, options);
  for (const { uid } of lost) await engine.projections.drop(uid);
  return audit(engine, name, rebuildSession, options, [], lost.length > 0);
}

async function lostSessions(
  engine: AuditServices,
  name: string | undefined,
  { prefix = "" }: AuditOptions,
): Promise<KnownSession[]> {
  if (name !== undefined) checkName("session id", name);
  return (await engine.lostSessions(name)).filter((session) => session.name.startsWith(prefix));
}

async function audit(
  engine: AuditServices,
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
      await engine.staleProjections.checkAll(log);
      const { findings: found, ...facts } = await besideErasure(engine.stores.ledger, log, () =>
        check(engine, log, options),
      );
      for (const finding of found) findings.push(finding);
      if (found.length > 0) continue;
      const head = await log.head();
      sessions.push({ session: info.name, events: head.seq, head: head.hash, ...facts });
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

const verifySession: Check = (engine, log, options) =>
  verifyUntilDamage(engine, log, options).catch(async (error: unknown) => {
    if (!(error instanceof LedgerDamagedError)) throw error;
    return { findings: (await allDamage(log, error)).map((damage) => findingOf(log.name, damage)) };
  });

const verifyUntilDamage: Check = async (engine, log, { onProgress, requests: withRequests, ledgerOnly }) => {
  const during = progressOf(log, { onProgress });
  const projectors = ledgerOnly ? [] : engine.projections.all.map(({ projector }) => projector);
  const { findings, erased } = await checkSession(engine.stores, log, projectors, during);
  const erasures = erasedSeqs(erased);
  if (!withRequests) return { findings, ...erasures };
  let requests = 0;
  for await (const { seq, error } of checkRequests(engine.reader(log), { onReplay: during("requests") })) {
    requests++;
    if (error) findings.push({ ...findingOf(log.name, error), seq });
  }
  return { findings, requests, ...erasures };
};

const rebuildSession: Check = async (engine, log, { onProgress }) => {
  const during = progressOf(log, { onProgress });
  // The chain is checked first. If the ledger is damaged, its projections may be the only copy left, and must not be
  // dropped.
  log.forgetHead();
  await verifyChain(log, (_page, seq, last) => during("chain")(seq, last)).catch((error: unknown) => {
    if (!hasCode(error, "ledger_regressed")) throw error;
  });
  await acceptLostTail(log);
  during("drop")(0, log.seq);
  await engine.projections.rebuild(log, engine.projections.all, during("projections"));
  return { findings: [] };
};

function findingOf(session: string, error: RunledgerError): Finding {
  const seq = error instanceof LedgerDamagedError || error instanceof LedgerRegressedError ? error.seq : undefined;
  return { session, seq, code: error.code, message: error.message };
}
