// `npm run fixtures`: writes the stores and the export that every later release must still open.
import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { createWriteStream, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { openLedger } from "runledger";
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
  const ledger = await openLedger(location);
  try {
    const expected = await writeSessions(ledger, ledgerFetch);
    await more(ledger);
    return expected;
  } finally {
    await ledger.close();
  }
}

async function writeExport(ledger) {
  const pem = (type) => ({ type, format: "pem" });
  const keys = generateKeyPairSync("ed25519", { publicKeyEncoding: pem("spki"), privateKeyEncoding: pem("pkcs8") });
  writeFileSync(join(folder, "export.pub"), keys.publicKey);
  await pipeline(
    ledger.export("stock/again", { sign: keys.privateKey }),
    createWriteStream(join(folder, "export.jsonl")),
  );
}

const cluster = await startCluster();
try {
  mkdirSync(folder, { recursive: true });
  const url = await cluster.freshDatabase();
  const expected = { sqlite: await filled(join(folder, "sqlite"), writeExport), postgres: await filled(url) };
  const flags = ["--inserts", "--no-owner", "--no-privileges"];
  const dump = execFileSync(join(postgresBinaries(), "pg_dump"), [...flags, url], { encoding: "utf8" });
  // Without psql's own commands, any client can restore it.
  writeFileSync(join(folder, "postgres.sql"), dump.replace(/^\\(un)?restrict .*\n/gm, ""));
  writeFileSync(join(folder, "expected.json"), `${JSON.stringify(expected, null, 2)}\n`);
} finally {
  await cluster.destroy();
}
console.log(`Wrote ${folder}`);
