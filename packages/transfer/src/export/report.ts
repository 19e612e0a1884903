import {
  type Chain,
  erasedSeqs,
  type Finding,
  joinReports,
  type ProofOptions,
  type Prover,
  proverOf,
  type Report,
  reportOf,
  threadProofs,
  unproved,
  unverifiedCheckpoint,
} from "@runledger/audit";
import type { ExportScan, SessionScan } from "./scan.ts";

/** The report on a sound export: its session, and then its threads. */
export async function reportOn(found: ExportScan, options: ProofOptions & { redacted?: boolean }): Promise<Report> {
  const { name: session, redacted } = found.head;
  const findings = found.unverified.map((each): Finding => unverifiedCheckpoint(each.thread ?? session, each));
  if (redacted && !options.redacted) {
    const message =
      "This export is redacted: it holds no payloads. To check its headers alone, use the redacted option.";
    findings.push({ session, code: "proof_failed", message });
  }
  const [subject, prove] = subjectOf(found, options);
  const proof = await prove(chainOf(found, subject));
  if (proof && "code" in proof) findings.push(proof);
  if (findings.length > 0) return { ok: false, sessions: [], findings };

  const signed = options.key !== undefined;
  const record = typeof options.head === "object" ? options.head : signed ? found.head : undefined;
  const provers = threadProofs(record, subject.head.name, signed);
  const reports: Report[] = [];
  for (const each of [found, ...found.threads]) {
    const { name, seq: events, hash: head } = each.head;
    const audited = { session: name, events, head, ...erasedSeqs(each.erased), ...(redacted && { redacted }) };
    reports.push(reportOf(audited, each === subject ? proof : await provers.get(name)?.(chainOf(found, each)), []));
    provers.delete(name);
  }
  const missing = [...provers.keys()].map((name) => unproved(name, "it is not in this export"));
  return joinReports([...reports, { ok: missing.length === 0, sessions: [], findings: missing }]);
}

/** What the options vouch for first: the session, unless the head that was kept is a thread's. */
function subjectOf(found: ExportScan, { head, key }: ProofOptions): [SessionScan, Prover] {
  const thread = found.threads.find((each) =>
    typeof head === "string"
      ? seqOf(each, head.toLowerCase(), each.inherited) !== undefined
      : each.head.session === head?.session,
  );
  // The thread holds the hash, and the file's own signature vouches for all of it.
  if (thread && typeof head === "string" && key !== undefined) return [found, proverOf({ key })];
  return [thread ?? found, proverOf({ head, key })];
}

/** The chain of the exported session, or of one of its threads. */
export function chainOf(found: ExportScan, section: SessionScan = found): Chain {
  const { name, session: uid } = section.head;
  return { name, uid, head: section === found ? found.head : undefined, seqOf: async (hash) => seqOf(section, hash) };
}

function seqOf({ head, hashes }: SessionScan, hash: string, after = 0): number | undefined {
  for (let seq = head.seq; seq > after; seq--) if (hashes.at(seq) === hash) return seq;
  return undefined;
}
