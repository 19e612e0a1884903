import { spawnSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { hashHeader, sha256 } from "@runledger/events";
import { test } from "vitest";
import { lineOf } from "../../packages/ledger/src/export/records.ts";
import { ask } from "../lifecycle/support.ts";
import { png, say, work } from "../support/harness.ts";

export const VERIFY_PY = join(import.meta.dirname, "../../examples/verify.py");
// A version manager's shim takes longer to start than the verifier does to run.
const found = spawnSync("python3", ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" });
const hasPython = found.status === 0;
const PYTHON = hasPython ? found.stdout.trim() : "python3";
if (!hasPython && !process.env.CI) console.warn("The Python verifier's tests are skipped: install python3.");
/** With CI set it runs, and so fails, without python3. */
export const pythonTest = test.skipIf(!hasPython && !process.env.CI);

export function python(input, ...args) {
  const { status, stdout, stderr, error } = spawnSync(PYTHON, ["-IS", VERIFY_PY, "-", ...args], {
    input,
    encoding: "utf8",
  });
  // It stops reading at the first fault.
  if (error && error.code !== "EPIPE") throw error;
  return { status, stdout, stderr };
}

export function keyPair(type = "ed25519") {
  const encoding = (kind) => ({ type: kind, format: "pem" });
  return generateKeyPairSync(type, { publicKeyEncoding: encoding("spki"), privateKeyEncoding: encoding("pkcs8") });
}

export function saved(dir, name, content) {
  writeFileSync(join(dir, name), content);
  return join(dir, name);
}

export async function exported(ledger, id, options = {}) {
  return Buffer.concat(await Readable.from(ledger.export(id, options)).toArray()).toString();
}

export const streamOf = (text) => Readable.from([Buffer.from(text)]);
export const recordsOf = (text) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
export const textOf = (records) => records.map((record) => `${lineOf(record)}\n`).join("");
export const eventAt = (records, seq) => records.find((each) => each.runledger === "event" && each.seq === seq);

/** Makes every digest, link and hash fit again, as someone who rewrites a file would. */
export function resealed(records) {
  let last = { seq: 0, hash: "0".repeat(64) };
  for (const record of records) {
    if (record.runledger === "head") Object.assign(record, { seq: last.seq, hash: last.hash });
    if (record.runledger !== "event") continue;
    if (record.salt)
      record.digest = sha256(Buffer.concat([Buffer.from(record.salt, "hex"), Buffer.from(record.payload)]));
    record.prev = last.hash;
    record.hash = hashHeader(record);
    last = record;
  }
  return records;
}

export const AWKWARD = "nul \0 half \ud83d esc \u001b[31m csi \u009b del \u007f rtl \u202e line \u2028 \ufeff 😀 \\";
const ODD_DATA = JSON.parse('{"__proto__":{"a":1e21},"é":-0,"2":0.1,"1":"a\\":"}');
export const KEYED = [{ type: "user.message", actor: "Zoë \u009b 😀", payload: { content: AWKWARD } }];
const IMAGE = png(40, 40, 120_000, 7);

/**
 * Session `s` has awkward text, media, requests and a checkpoint. Session `f` is forked from its end, and has the same
 * media again. `secret` is an event that both hold.
 */
export async function family(ledger) {
  const s = await ledger.session("s", { window: 100_000 });
  await s.append(KEYED, { idempotencyKey: "clé" });
  await s.append([
    { type: "custom", payload: { name: "odd", data: ODD_DATA } },
    { type: "user.message", payload: { content: [IMAGE, IMAGE], origin: "typed" } },
  ]);
  await ask(s);
  await work(s, 8, 700);
  await s.compact();
  const secret = await say(s, "The password is swordfish.");
  await ask(s);
  const f = await ledger.fork("s", "f");
  await say(f, [IMAGE, { type: "media", mediaType: "text/plain", data: "" }]);
  await ask(f);
  await say(s, "Only the parent has this.");
  return { s, f, secret };
}
