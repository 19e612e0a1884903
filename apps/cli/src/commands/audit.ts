import { existsSync } from "node:fs";
import type { Report, RunledgerError, VerifyOptions } from "@runledger/runtime";
import { type Command, Option } from "commander";
import { UsageError } from "../errors.ts";
import { keepHeapSmall } from "../heap.ts";
import { readKeyFile } from "../keys.ts";
import { commandLine, counted, oneLine, print, printJson, warn } from "../output.ts";
import { withProgress } from "../progress.ts";
import { type Common, withLedger } from "../store.ts";

const SHOWN_SEQS = 12;

interface Flags extends Common {
  requests?: boolean;
  ledgerOnly?: boolean;
  file?: string;
  head?: string;
  key?: string;
  redacted?: boolean;
}

export function addVerify(program: Command): void {
  program
    .command("verify")
    .summary("check the hash chain of a store or an export")
    .description(
      "Check every event, link, piece of media, checkpoint and stored projection, and that the ledger has not lost its tail. Exits 1 on a fault.",
    )
    .argument("[id]", "the session (default: all)")
    .option("--requests", "also render every recorded request again, and compare it with its hash")
    .option("--ledger-only", "do not compare the stored projections with a replay, which halves the work")
    .addOption(
      new Option("--file <export>", "check an export, with no store; - is standard input").conflicts([
        "requests",
        "ledgerOnly",
      ]),
    )
    .option("--head <hash|file>", "require a head that was kept elsewhere: a hash, an export, or its last line")
    .option("--key <file>", "require that this Ed25519 public key, in PEM, signed the head")
    .option("--redacted", "with --file, accept an export that withholds its payloads")
    .action(async (id: string | undefined, _: unknown, command: Command) => {
      const flags = command.optsWithGlobals<Flags>();
      if (flags.file === undefined && flags.redacted) throw new UsageError("--redacted goes with --file.");
      if (flags.file === undefined) return run("verify", id, flags).catch((error) => suggestFile(id, error));
      if (id !== undefined) throw new UsageError("Give a session or --file, not both.");
      await show("Verified", await verifyFile(flags.file, flags), flags);
    });
}

export function addRebuild(program: Command): void {
  program
    .command("rebuild")
    .summary("drop the projections and replay them")
    .description(
      "Drop the projections and replay them from the ledger. This also accepts the loss of its latest events.",
    )
    .argument("[id]", "the session (default: all)")
    .action((id: string | undefined, _: unknown, command: Command) =>
      run("rebuild", id, command.optsWithGlobals<Common>()),
    );
}

async function run(verb: "verify" | "rebuild", id: string | undefined, common: Flags): Promise<void> {
  const proof = await proofOf(common);
  keepHeapSmall();
  const report = await withLedger(common, (ledger) =>
    withProgress((progress) =>
      ledger[verb](id, {
        ...proof,
        requests: common.requests,
        ledgerOnly: common.ledgerOnly,
        onProgress: (session, seq, last, phase) => progress(`${oneLine(session, 30)}: ${phase}`, seq, last),
      }),
    ),
  );
  await show(verb === "verify" ? "Verified" : "Rebuilt", report, common);
}

/** Suggests --file when the session id is really a path, which is the likeliest mistake. */
function suggestFile(id: string | undefined, error: Partial<RunledgerError>): never {
  const isMissing = error.code === "session_not_found" || error.code === "store_not_found";
  if (!isMissing || id === undefined || !existsSync(id)) throw error;
  throw new UsageError(
    `That is a path, and no session. To check an export: ${commandLine("verify", [], ["--file", id])}`,
  );
}

async function verifyFile(file: string, flags: Flags): Promise<Report> {
  const { verifyExport } = await import("@runledger/runtime");
  const options = { ...(await proofOf(flags)), redacted: flags.redacted };
  keepHeapSmall();
  return withProgress((progress) =>
    verifyExport(file === "-" ? process.stdin : file, {
      ...options,
      onProgress: (done, total) => progress("Verifying", done, total),
    }),
  );
}

async function proofOf({ head, key }: Flags): Promise<Pick<VerifyOptions, "head" | "key">> {
  // A hash that was mistyped is reported as one, and not as a file that does not exist.
  const isPath = head !== undefined && !/^[0-9a-f]*$/i.test(head);
  const { readHead } = await import("@runledger/transfer");
  const record = isPath ? await readHead(head) : undefined;
  return { head: record ?? head, key: await readKeyFile(key) };
}

async function show(done: string, report: Report, common: Common): Promise<void> {
  if (!report.ok) process.exitCode = 1;
  for (const { message } of report.findings) warn(`error: ${message}`);
  if (common.json) return printJson(report);
  for (const session of report.sessions) await print(describe(done, session));
  const unproved = report.sessions.filter(({ proof }) => !proof).length;
  if (unproved > 0 && unproved < report.sessions.length)
    await print(`The given head does not cover ${counted(unproved, "session")} of these.`);
  if (!report.ok) await print(`Failed, with ${counted(report.findings.length, "fault")}.`);
  else if (report.sessions.length === 0) await print("There are no sessions.");
}

function describe(done: string, audited: Report["sessions"][number]): string[] {
  const { session, events, head, requests, erased, unreproducible = [], proof, redacted } = audited;
  const checked = requests === undefined ? "" : `, ${counted(requests, "request")}`;
  const lines = [`${done} ${oneLine(session)}: ${counted(events, "event")}${checked}, head ${head}`];
  if (redacted) lines.push("  redacted: it holds no payloads, so only headers were checked");
  if (proof) {
    const rest = proof.throughSeq < events ? `; not the ${counted(events - proof.throughSeq, "event")} after it` : "";
    lines.push(`  proved through seq ${proof.throughSeq} by the ${proof.signed ? "signed" : "given"} head${rest}`);
  }
  if (erased) lines.push(`  ${counted(erased.length, "payload")} erased: ${seqList(erased)}`);
  if (unreproducible.length > 0)
    lines.push(`  ${counted(unreproducible.length, "request")} no longer reproducible: ${seqList(unreproducible)}`);
  return lines;
}

function seqList(seqs: readonly number[]): string {
  return `seq ${seqs.slice(0, SHOWN_SEQS).join(", ")}${seqs.length > SHOWN_SEQS ? ", …" : ""}`;
}
