export { unverifiedCheckpoint } from "./check-session.ts";
export {
  type AuditOptions,
  auditOptions,
  type ProofOptions,
  proofOptions,
  type VerifyOptions,
  verifyOptions,
} from "./options.ts";
export {
  type Chain,
  joinReports,
  type Prover,
  proverOf,
  reportOf,
  threadProofs,
  unproved,
  verifyAgainst,
} from "./proof.ts";
export { erasedSeqs, type Finding, type Report } from "./report.ts";
export { checkRequests, reproduce, rerender, viewSentIn } from "./reproduce.ts";
export { rebuild, verify } from "./verify.ts";
