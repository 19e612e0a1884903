import { createPrivateKey, createPublicKey, type KeyObject, sign, verify } from "node:crypto";
import { RunledgerError } from "@runledger/events";
import type { ExportHead } from "./records.ts";

/** An Ed25519 key as PEM. */
export type Pem = string | Uint8Array;

/** Keeps a signature from meaning anything to another protocol that uses the same key. */
const DOMAIN = "runledger export head\n";

const ADVICE = {
  private: "Make one with `openssl genpkey -algorithm ed25519 -out key.pem`.",
  public: "Get it with `openssl pkey -in key.pem -pubout -out key.pub`.",
};

export function readKey(pem: Pem, kind: "private" | "public"): KeyObject {
  const refuse = (problem: string): RunledgerError =>
    new RunledgerError("invalid_input", `An Ed25519 ${kind} key in PEM is required, ${problem}. ${ADVICE[kind]}`);
  let key: KeyObject;
  try {
    key = (kind === "private" ? createPrivateKey : createPublicKey)(Buffer.from(pem));
  } catch {
    throw refuse("with no passphrase, and this is not one");
  }
  if (key.asymmetricKeyType !== "ed25519") throw refuse(`and this key is of type ${key.asymmetricKeyType}`);
  return key;
}

/** The keys are listed in canonical order. */
function signedBytes(head: ExportHead): Buffer {
  const keys = ["format", "hash", "name", "redacted", "seq", "session", "threads"];
  return Buffer.from(DOMAIN + JSON.stringify(head, keys));
}

export function signHead(head: ExportHead, key: KeyObject): ExportHead {
  return { ...head, signature: sign(null, signedBytes(head), key).toString("hex") };
}

/** Why the head is not one that this key signed, or `undefined` if it is. */
export function signatureProblem(head: ExportHead, key: KeyObject): string | undefined {
  if (head.signature === undefined) return "the head record has no signature";
  if (verify(null, signedBytes(head), key, Buffer.from(head.signature, "hex"))) return undefined;
  return "the head record was altered, or signed with another key";
}
