import { callback, checkedInUse, flag, optionsSchema, text } from "@runledger/engine";
import type { ExportHead, Pem } from "@runledger/ledger/export";
import type * as z from "zod";

export const proofOptions = optionsSchema({
  /** What the session must hold: a chain hash, or the head record of an export. It may have grown since. */
  head: checkedInUse<string | ExportHead>(),
  /** An Ed25519 public key in PEM. It must have signed the `head` record, or else the export's own. */
  key: checkedInUse<Pem>(),
});

export interface ProofOptions extends z.input<typeof proofOptions> {}

export const auditOptions = optionsSchema({
  /** Of all sessions, only those whose id starts with this. */
  prefix: text,
  onProgress: callback(),
});

/** The options of `ledger.rebuild`, which `ledger.verify` shares. */
export interface AuditOptions extends z.input<typeof auditOptions> {
  /** Each phase is a pass over the session's events. Its name is for showing, such as `chain` or `projections`. */
  onProgress?(session: string, seq: number, last: number, phase: string): void;
}

export const verifyOptions = optionsSchema({
  ...auditOptions.shape,
  ...proofOptions.shape,
  /** Also render every recorded request again, and compare it with its hash. */
  requests: flag,
  /** Do not compare the stored projections with a replay, which halves the work. */
  ledgerOnly: flag,
});

/** The options of `ledger.verify`. */
export interface VerifyOptions extends Omit<z.input<typeof verifyOptions>, "onProgress">, AuditOptions {}
