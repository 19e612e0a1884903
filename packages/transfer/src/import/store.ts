import type { Engine } from "@runledger/engine";
import type { EraseServices } from "@runledger/lifecycle";
import { restore } from "../export/restore.ts";
import type { Checked } from "./input.ts";
import type { ImportResult } from "./result.ts";
import { importTranscript } from "./transcript.ts";

/** Stores a file that has passed its check, and closes it. */
export async function storeChecked(
  engine: EraseServices & Pick<Engine, "find" | "redactor">,
  checked: Checked,
): Promise<ImportResult> {
  try {
    // A lost session of this name must be reported before its name is used again.
    await engine.find(checked.session);
    // As with a fork, a restored session's projections are left to workers, or to its first reader.
    if (checked.format === "export") return await restore(engine, checked);
    const result = await importTranscript(engine.events, checked, engine.redactor);
    // The transcript projection is left to its first reader: with no checkpoint, it is as large as the file.
    const others = engine.projections.all.filter((worker) => worker !== engine.projections.builtIn.transcript);
    for (const name of [result.session, ...result.children]) {
      const log = await engine.find(name);
      if (log) engine.projections.wake(log, others);
    }
    return result;
  } finally {
    await checked.close();
  }
}
