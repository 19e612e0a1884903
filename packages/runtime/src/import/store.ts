import type { TranscriptFormat } from "@runledger/formats";
import type { Engine } from "../engine.ts";
import { restore } from "../export/restore.ts";
import type { Checked } from "./input.ts";
import { importTranscript } from "./transcript.ts";

/** What importing one file did. */
export interface ImportResult {
  session: string;
  format: TranscriptFormat | "export";
  /** How many events this run added, those of child sessions included. */
  events: number;
  /** What the file holds, sidechains and dead branches included. */
  toolCalls: number;
  toolResults: number;
  /** How many checkpoints this run added. */
  checkpoints: number;
  /** What the file holds that became no event, by kind. */
  skipped: Record<string, number>;
  /** The sessions of the file's sidechains. */
  children: string[];
}

/** Stores a file that has passed its check, and closes it. */
export async function storeChecked(engine: Engine, checked: Checked): Promise<ImportResult> {
  try {
    // A lost session of this name must be reported before its name is used again.
    await engine.find(checked.session);
    // As with a fork, a restored session's projections are left to workers, or to its first reader.
    if (checked.format === "export") return await restore(engine, checked);
    const result = await importTranscript(engine.events, checked, engine.redactor);
    // The transcript is left to its first reader: with no checkpoint, it is as large as the file.
    const others = engine.allWorkers.filter((worker) => worker !== engine.workers.transcript);
    for (const name of [result.session, ...result.children]) {
      const log = await engine.find(name);
      if (log) engine.wake(log, others);
    }
    return result;
  } finally {
    await checked.close();
  }
}
