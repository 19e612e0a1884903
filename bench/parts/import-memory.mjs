// Peak memory and time of `runledger import` on large transcripts.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { BOUND_MIB, measureCommand } from "../support/command.mjs";
import { verdict } from "../support/report.mjs";
import { TRANSCRIPTS, writeTranscript } from "../support/transcripts.mjs";

export default async function importMemory({ report, scratch, progress, transcriptMegabytes }) {
  const [file, store, output] = ["transcript", "imported", "result.json"].map((name) => join(scratch, name));
  const rows = [];
  for (const kind of Object.keys(TRANSCRIPTS)) {
    const messages = await writeTranscript(file, kind, { bytes: transcriptMegabytes * 1e6 });
    const { peakMiB, cpuSeconds } = measureCommand(["import", file, "--store", store, "--json"], output);
    const { events } = JSON.parse(readFileSync(output, "utf8"));
    if (events < messages) throw new Error(`${messages} messages became only ${events} events.`);
    progress(`${kind}: ${peakMiB} MiB`);
    rows.push({
      File: kind,
      Events: events,
      "CPU, s": cpuSeconds,
      "Peak, MiB": peakMiB,
      [`< ${BOUND_MIB} MiB`]: verdict(peakMiB < BOUND_MIB),
    });
    for (const path of [file, store]) rmSync(path, { recursive: true });
  }
  report.table(`Importing ${transcriptMegabytes} MB`, rows);
}
