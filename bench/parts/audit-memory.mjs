// Peak memory and time of the audit commands on one large session.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { BOUND_MIB, measureCommand } from "../support/command.mjs";
import { SHAPES, writeLargeSession } from "../support/large-session.mjs";
import { verdict } from "../support/report.mjs";

function* measureAll(store) {
  const [file, copy] = [`${store}.jsonl`, `${store}-copy`];
  try {
    // Rebuilding comes first, so that verifying has projections to compare.
    yield ["rebuild", measureCommand(["rebuild", "large", "--store", store])];
    yield ["verify", measureCommand(["verify", "large", "--store", store])];
    yield ["export", measureCommand(["export", "large", "--store", store], file)];
    yield ["verify --file", measureCommand(["verify", "--file", file])];
    yield ["import", measureCommand(["import", file, "--store", copy])];
  } finally {
    for (const path of [file, copy]) rmSync(path, { recursive: true, force: true });
  }
}

export default async function auditMemory({ report, keep, megabytes }) {
  const rows = [];
  for (const shape of SHAPES) {
    const store = join(keep, `${shape}-${megabytes}`);
    if (!existsSync(store)) await writeLargeSession(store, megabytes, shape);
    for (const [command, { peakMiB, seconds }] of measureAll(store))
      rows.push({
        Session: shape,
        Command: command,
        "Peak, MiB": peakMiB,
        Seconds: seconds,
        [`< ${BOUND_MIB} MiB`]: verdict(peakMiB < BOUND_MIB),
      });
  }
  report.table(`Audit commands on ${megabytes} MB`, rows);
}
