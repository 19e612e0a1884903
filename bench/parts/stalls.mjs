// How long heavy work on a session of 100,000 events holds up another session.
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { inChild } from "../support/child.mjs";
import { flush } from "../support/files.mjs";
import { median, timed } from "../support/measure.mjs";
import { verdict } from "../support/report.mjs";
import { bareTable } from "../support/sqlite.mjs";
import { sourceText } from "../workload.mjs";

const EVENTS = 100_000;
const MAX_WAIT_SHARE = 0.1;
const MAX_BLOCK_INSERTS = 250;

async function bareInsertMs(path) {
  const { db, insert } = bareTable(path);
  const samples = [];
  for (let at = 0; at < 2000; at++) {
    const text = sourceText(at * 1000, 1000);
    samples.push(await timed(() => insert.run(text)));
  }
  db.close();
  return median(samples);
}

export default async function stalls({ report, keep, scratch, only, progress }) {
  const [built, folder] = [join(keep, "stalls"), join(scratch, "stalls")];
  if (!existsSync(built)) await inChild("stalls", "build", built, EVENTS);
  cpSync(built, folder, { recursive: true });
  flush(folder);
  const insertMs = await bareInsertMs(join(scratch, "stalls.db"));
  const rows = [];
  for (const name of (await inChild("stalls", "names")).filter((each) => new RegExp(only ?? "").test(each))) {
    progress(name);
    const { ms, waitMs, blockMs } = await inChild("stalls", "measure", folder, name);
    rows.push({
      Work: name,
      "Takes, ms": ms,
      "Another session waits, %": (100 * waitMs) / ms,
      "< 10%": verdict(waitMs < MAX_WAIT_SHARE * ms),
      "Longest block, ms": blockMs,
      "In bare inserts": blockMs / insertMs,
      [`≤ ${MAX_BLOCK_INSERTS}`]: verdict(blockMs <= MAX_BLOCK_INSERTS * insertMs),
    });
  }
  report.table(`Stalls, with a bare insert at ${insertMs.toFixed(3)} ms`, rows);
}
