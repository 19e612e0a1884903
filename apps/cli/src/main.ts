#!/usr/bin/env node
import type { ErrorCode } from "@runledger/runtime";
import { Command, CommanderError, Option } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { addRebuild, addVerify } from "./commands/audit.ts";
import { addCalls } from "./commands/calls.ts";
import { addContext, addRequest } from "./commands/context.ts";
import { addDecisions } from "./commands/decide.ts";
import { addDelete, addErase } from "./commands/erase.ts";
import { addExport } from "./commands/export.ts";
import { addCheckpoints, addCompact, addFit } from "./commands/fit.ts";
import { addImport } from "./commands/import.ts";
import { addLog } from "./commands/log.ts";
import { addMcp } from "./commands/mcp.ts";
import { addRead } from "./commands/read.ts";
import { addServe } from "./commands/serve.ts";
import { addFork, addSessions } from "./commands/sessions.ts";
import { addSimulate } from "./commands/simulate.ts";
import { addStatus } from "./commands/status.ts";
import { addWorker } from "./commands/worker.ts";
import { neutralise, warn } from "./output.ts";

const BAD_INPUT: readonly ErrorCode[] = [
  "invalid_input",
  "invalid_event",
  "invalid_ref",
  "invalid_transcript",
  "limit_exceeded",
  "call_not_open",
  "ref_not_found",
  "session_exists",
  "session_not_found",
  "store_not_found",
];

const FOOTER = `
Example:
  runledger import session.jsonl --session demo
  runledger fit demo --window 32000
  runledger context demo --to anthropic

Exit status: 0 success, 1 a failed check or operation, 2 bad usage or input.`;

const program = new Command("runledger")
  .description("An append-only ledger of what an LLM agent did, and the context that is derived from it.")
  .version(manifest.version)
  .addOption(
    new Option("--store <location>", "a folder, a postgres:// URL or an esdb:// URL")
      .env("RUNLEDGER_STORE")
      .default("./.runledger"),
  )
  .addOption(
    new Option("--projections <location>", "where the projections are, if not with the ledger").env(
      "RUNLEDGER_PROJECTIONS",
    ),
  )
  .addOption(new Option("--redact <module>", "a file whose default export is a redaction hook").env("RUNLEDGER_REDACT"))
  .option("--json", "print JSON")
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ outputError: (text, write) => write(neutralise(text)) })
  .addHelpText("after", FOOTER)
  .showHelpAfterError("(add --help for usage)")
  .exitOverride();

const COMMANDS = [
  addImport,
  addSessions,
  addStatus,
  addLog,
  addContext,
  addRequest,
  addFit,
  addCompact,
  addCheckpoints,
  addSimulate,
  addDecisions,
  addRead,
  addCalls,
  addFork,
  addExport,
  addVerify,
  addRebuild,
  addErase,
  addDelete,
  addWorker,
  addServe,
  addMcp,
];
for (const add of COMMANDS) add(program);

async function exitCodeOf(error: unknown): Promise<number> {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const { RunledgerError } = await import("@runledger/runtime");
  // Anything else is a defect, and its stack is what a report of it needs.
  if (!(error instanceof RunledgerError)) throw error;
  warn(`error: ${error.message} [${error.code}]`);
  return BAD_INPUT.includes(error.code) ? 2 : 1;
}

process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  // A reader such as `head` has had enough.
  if (error.code !== "EPIPE") warn(`error: Cannot write the output: ${error.message}`);
  process.exit(error.code === "EPIPE" ? process.exitCode : 1);
});

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = await exitCodeOf(error);
}
