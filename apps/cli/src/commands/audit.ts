import type { Audited } from "@runledger/runtime";
import type { Command } from "commander";
import { type Common, withLedger } from "../options.ts";
import { counted, oneLine, print, printJson, warn } from "../output.ts";
import { withProgress } from "../progress.ts";

const SHOWN_SEQS = 12;

export function addVerify(program: Command): void {
  program
    .command("verify")
    .summary("check the hash chain and the checkpoints")
    .description(
      "Check every event, link, piece of media and checkpoint, and that the ledger has not lost its tail. Exits 1 on a fault.",
    )
    .argument("[id]", "the session (default: all)")
    .option("--requests", "also render every recorded request again, and compare it with its hash")
    .action((id: string | undefined, _: unknown, command: Command) =>
      run("verify", id, command.optsWithGlobals<Common>()),
    );
}

export function addRebuild(program: Command): void {
  program
    .command("rebuild")
    .summary("drop the projections and replay them")
    .description(
      "Drop the transcript, archive and checkpoint projections and replay them from the ledger. This also accepts a lost tail.",
    )
    .argument("[id]", "the session (default: all)")
    .action((id: string | undefined, _: unknown, command: Command) =>
      run("rebuild", id, command.optsWithGlobals<Common>()),
    );
}

async function run(
  verb: "verify" | "rebuild",
  id: string | undefined,
  common: Common & { requests?: boolean },
): Promise<void> {
  const report = await withLedger(common, (ledger) =>
    withProgress((show) =>
      ledger[verb](id, {
        requests: common.requests,
        onProgress: (session, seq, last, phase) => show(`${oneLine(session, 30)}: ${phase}`, seq, last),
      }),
    ),
  );
  if (!report.ok) process.exitCode = 1;
  for (const { message } of report.findings) warn(`error: ${message}`);
  if (common.json) return printJson(report);
  const done = verb === "verify" ? "Verified" : "Rebuilt";
  for (const session of report.sessions) await print(...describe(done, session));
  if (!report.ok) await print(`Failed, with ${counted(report.findings.length, "fault")}.`);
  else if (report.sessions.length === 0) await print("There are no sessions.");
}

function describe(done: string, { session, events, head, requests, erased, unreproducible = [] }: Audited): string[] {
  const checked = requests === undefined ? "" : `, ${counted(requests, "request")}`;
  const lines = [`${done} ${oneLine(session)}: ${counted(events, "event")}${checked}, head ${head}`];
  if (erased) lines.push(`  ${counted(erased.length, "payload")} erased: ${seqList(erased)}`);
  if (unreproducible.length > 0)
    lines.push(`  ${counted(unreproducible.length, "request")} no longer reproducible: ${seqList(unreproducible)}`);
  return lines;
}

function seqList(seqs: readonly number[]): string {
  return `seq ${seqs.slice(0, SHOWN_SEQS).join(", ")}${seqs.length > SHOWN_SEQS ? ", …" : ""}`;
}
