// `npm run fixtures`: writes the stores and the exports that every later release must still open.
import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { createWriteStream, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { openLedger } from "runledger";
import * as ai from "runledger/ai";
import { ledgerFetch } from "runledger/fetch";
import { runnerImport } from "vite";
import manifest from "../package.json" with { type: "json" };
import { postgresBinaries, startCluster } from "../test/support/postgres-cluster.mjs";

const releases = join(import.meta.dirname, "../test/releases");
const folder = join(releases, "fixtures", manifest.version);
if (existsSync(folder))
  throw new Error(`${folder} exists. A release's fixtures are never written again: raise the version.`);
const { writeSessions } = (await runnerImport(join(releases, "write.ts"))).module;

async function filled(location, more = async () => {}) {
  // The sessions cause warnings on purpose.
  const ledger = await openLedger(location, { onNotice() {} });
  try {
    const expected = await writeSessions(ledger, { ...ai, ledgerFetch });
    await more(ledger);
    return expected;
  } finally {
    await ledger.close();
  }
}

async function writeExports(ledger) {
  const pem = (type) => ({ type, format: "pem" });
  const keys = generateKeyPairSync("ed25519", { publicKeyEncoding: pem("spki"), privateKeyEncoding: pem("pkcs8") });
  writeFileSync(join(folder, "export.pub"), keys.publicKey);
  for (const [file, id] of Object.entries({ "export.jsonl": "stock/again", "threads.jsonl": "chat" }))
    await pipeline(ledger.export(id, { sign: keys.privateKey }), createWriteStream(join(folder, file)));
}

const cluster = await startCluster();
try {
  mkdirSync(folder, { recursive: true });
  const url = await cluster.freshDatabase();
  const expected = { sqlite: await filled(join(folder, "sqlite"), writeExports), postgres: await filled(url) };
  const flags = ["--inserts", "--no-owner", "--no-privileges"];
  const dump = execFileSync(join(postgresBinaries(), "pg_dump"), [...flags, url], { encoding: "utf8" });
  // Without psql's own commands, any client can restore it.
  writeFileSync(join(folder, "postgres.sql"), dump.replace(/^\\(un)?restrict .*\n/gm, ""));
  writeFileSync(join(folder, "expected.json"), `${JSON.stringify(expected, null, 2)}\n`);
} catch (error) {
  // Half a set must not be taken for a release's.
  rmSync(folder, { recursive: true, force: true });
  throw error;
} finally {
  await cluster.destroy();
}
console.log(`Wrote ${folder}`);
