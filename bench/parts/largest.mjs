// A payload of exactly the limit comes in by each way, is exported and restored, and must read back as it was.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openLedger } from "runledger";
import { withCluster } from "../support/cluster.mjs";
import { measureCommand } from "../support/command.mjs";
import { CLI } from "../support/files.mjs";
import { sourceText } from "../workload.mjs";

const LIMIT_BYTES = 64 * 2 ** 20;
const bytesOf = (content) => Buffer.byteLength(JSON.stringify({ content }));

function largestText() {
  const start = sourceText(0, 8e6).repeat(7);
  return start + "é".repeat(1e6) + "x".repeat(LIMIT_BYTES - bytesOf(start) - 2e6);
}

async function postEach(store, texts) {
  const server = spawn(process.execPath, [CLI, "serve", "--port", "0", "--json", "--store", store]);
  try {
    const { url, token } = JSON.parse((await once(server.stdout, "data"))[0]);
    const headers = { "content-type": "application/json", authorization: `Bearer ${token}` };
    const post = async (path, body) =>
      (await fetch(`${url}/ledger/v1/sessions${path}`, { method: "POST", headers, body: JSON.stringify(body) })).status;
    await post("", { id: "http" });
    const statuses = [];
    for (const content of texts)
      statuses.push(await post("/http/events", { events: [{ type: "user.message", payload: { content } }] }));
    return statuses;
  } finally {
    server.kill();
    await once(server, "exit");
  }
}

async function checkReadBack(store, id, text) {
  const ledger = await openLedger(store);
  const session = await ledger.session(id, { create: false });
  const pages = [];
  for (let ref = "ledger://history/2"; ref; ref = pages.at(-1).next)
    pages.push(await session.read({ ref, maxBytes: 65_536 }));
  await ledger.close();
  if (pages.map((page) => page.text).join("") !== `[#2 user]\n${text}\n\n`)
    throw new Error(`Session ${id} does not read back as it was written.`);
}

export default async function largest(run) {
  const { report, scratch, progress } = run;
  const text = largestText();
  const [transcript, exported] = ["largest.json", "largest.jsonl"].map((name) => join(scratch, name));
  writeFileSync(transcript, JSON.stringify([{ role: "user", content: text }]));
  const rows = [];

  async function measure(engine, store) {
    const statuses = await postEach(store, [`${text}x`, text]);
    if (statuses.join() !== "413,200") throw new Error(`One byte past the limit, and at it, gave ${statuses}.`);
    const peakOf = (args, output) => measureCommand([...args, "--store", store], output).peakMiB;
    const row = { Store: engine, import: peakOf(["import", transcript]), export: peakOf(["export", "http"], exported) };
    peakOf(["delete", "http", "--yes"]);
    rows.push({ ...row, "import of that export": peakOf(["import", exported]) });
    for (const id of ["largest", "http"]) await checkReadBack(store, id, text);
    progress(JSON.stringify(rows.at(-1)));
  }

  await withCluster(run, ({ url }) => measure("PostgreSQL", url));
  await measure("SQLite", join(scratch, "largest"));
  for (const path of [transcript, exported]) rmSync(path);
  report.table("Peak memory with a payload of 64 MiB, in MiB", rows);
}
