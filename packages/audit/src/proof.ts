import { PAYLOADS, quote, RunledgerError } from "@runledger/events";
import { type ExportHead, headRecord, readKey, signatureProblem, storedRecords } from "@runledger/ledger/export";
import type { ProofOptions, VerifyOptions } from "./options.ts";
import type { Audited, Finding, Proof, Report } from "./report.ts";
import { type AuditServices, verify } from "./verify.ts";

/** A session, in a file or a store, as far as a proof needs it. */
export interface Chain {
  name: string;
  uid: string;
  /** An export's own head record. */
  head?: ExportHead;
  seqOf(hash: string): Promise<number | undefined>;
}

export type Prover = (chain: Chain) => Promise<Proof | Finding | undefined>;

/** Checks the options at once, so that a bad key is not found out after a long read. */
export function proverOf(options: ProofOptions): Prover {
  const key = options.key === undefined ? undefined : readKey(options.key, "public");
  const given = options.head === undefined ? undefined : checkHead(options.head);
  return async (chain) => {
    const fail = (problem: string): Finding => unproved(chain.name, problem);
    const record = typeof given === "object" ? given : key && chain.head;
    const forged = key && record && signatureProblem(record, key);
    if (forged) return fail(forged);
    if (record && record.session !== chain.uid)
      return fail(`the head record is that of the session with uid ${record.session}, not ${chain.uid}`);
    const hash = typeof given === "string" ? given : record?.hash;
    if (hash === undefined) return undefined;
    const seq = await chain.seqOf(hash);
    if (seq === undefined) return fail(`no event has the hash ${hash}, so its tail was dropped or it was rewritten`);
    if (typeof given === "object" && given.seq !== seq) return fail("the head record was altered");
    return { throughSeq: record?.seq ?? seq, signed: key !== undefined };
  };
}

function checkHead(head: string | ExportHead): string | ExportHead {
  if (typeof head === "string" && /^[0-9a-f]{64}$/i.test(head)) return head.toLowerCase();
  const parsed = headRecord.safeParse(head);
  if (parsed.success) return parsed.data;
  throw new RunledgerError("invalid_input", "A head is a hash of 64 hex digits, or the last record of an export.");
}

/** A prover for each thread that a proved head lists, by the id that it has under the session `name`. */
export function threadProofs(head: ExportHead | undefined, name: string, signed: boolean): Map<string, Prover> {
  const provers = new Map<string, Prover>();
  for (const thread of head?.threads ?? []) {
    const prove = proverOf({ head: { runledger: "head", format: 1, ...thread } });
    provers.set(name + thread.name.slice(head?.name.length), async (chain) => {
      const proof = await prove(chain);
      return proof && "code" in proof ? proof : { throughSeq: thread.seq, signed };
    });
  }
  return provers;
}

export function unproved(session: string, problem: string): Finding {
  return { session, code: "proof_failed", message: `Session ${quote(session)} is not proved: ${problem}.` };
}

/** Verifies a live session, and then holds it and its threads to a head that was kept elsewhere. */
export async function verifyAgainst(
  engine: AuditServices,
  id: string | undefined,
  options: VerifyOptions,
): Promise<Report> {
  const prove = proverOf(options);
  const record = typeof options.head === "object" ? options.head : undefined;
  if (options.key !== undefined && !record)
    throw new RunledgerError(
      "invalid_input",
      "A store keeps no signature. With a key, give a signed export as the head.",
    );
  const name = id ?? record?.name;
  if (name === undefined) throw new RunledgerError("invalid_input", "Name the session that this hash belongs to.");
  const own = await verifyOne(engine, name, options, prove);
  if (!own.ok) return own;
  const reports = [own];
  for (const [thread, proveThread] of threadProofs(record, name, options.key !== undefined))
    reports.push(await verifyOne(engine, thread, options, proveThread));
  return joinReports(reports);
}

async function verifyOne(engine: AuditServices, name: string, options: VerifyOptions, prove: Prover): Promise<Report> {
  const log = await engine.events.find(name);
  if (!log && typeof options.head === "object")
    return { ok: false, sessions: [], findings: [unproved(name, "it is not in this store")] };
  const report = await verify(engine, name, options);
  const [audited] = report.sessions;
  if (!log || !audited) return report;
  const seqOf = async (hash: string): Promise<number | undefined> => {
    if (hash === audited.head) return audited.events;
    const range = { from: 1, to: audited.events, unwanted: Object.keys(PAYLOADS) };
    for await (const each of storedRecords(engine.stores.ledger, (seq) => log.ownerOf(seq), range))
      if (each.hash === hash) return each.seq;
    return undefined;
  };
  return reportOf(audited, await prove({ name, uid: log.uid, seqOf }), report.findings);
}

export function joinReports(reports: readonly Report[]): Report {
  return {
    ok: reports.every(({ ok }) => ok),
    sessions: reports.flatMap(({ sessions }) => sessions),
    findings: reports.flatMap(({ findings }) => findings),
  };
}

export function reportOf(audited: Audited, proof: Proof | Finding | undefined, found: readonly Finding[]): Report {
  if (proof && "code" in proof) return { ok: false, sessions: [], findings: [...found, proof] };
  const ok = found.length === 0;
  return { ok, sessions: ok ? [{ ...audited, ...(proof && { proof }) }] : [], findings: [...found] };
}
