export { readObject, type StoredObject } from "./archive/objects.ts";
export * from "./archive/projector.ts";
export {
  addTo,
  BILL_LINES,
  type BillLine,
  type CacheMiss,
  PERIOD_MS,
  PRICE_TIERS,
  type Total,
  wholeUsage,
} from "./bill/account.ts";
export * from "./bill/imports.ts";
export * from "./bill/projector.ts";
export {
  type BillSettings,
  configure as configureBill,
  isResent,
  modelName,
  modelOf as answeringModel,
} from "./bill/requests.ts";
export { fencedOut, ifDamaged, projectionDamaged } from "./checked.ts";
export * from "./checkpoints/projector.ts";
export type { Fault } from "./comparison.ts";
export * from "./comparisons.ts";
export * from "./cursors.ts";
export * from "./custom.ts";
export {
  DECISION_TYPES,
  type Decision,
  decisionOf,
  isDecision,
  isVerified,
  type Removal,
  readRemovals,
  type Standing,
  standingOf,
} from "./decisions.ts";
export type { DerivedStores } from "./derived-stores.ts";
export { type Erased, THREAD_ERASURE } from "./fingerprints/erased.ts";
export * from "./fingerprints/fingerprint.ts";
export * from "./fingerprints/projector.ts";
export * from "./fingerprints/turns.ts";
export * from "./index-store.ts";
export { memoize } from "./memoize.ts";
export * from "./projection.ts";
export * from "./projector.ts";
export * from "./ranges.ts";
export * from "./rows.ts";
export * from "./store.ts";
export * from "./time-slice.ts";
export {
  disownsCalls,
  findOutcome,
  IMPORT_ACTOR,
  isSameCall,
  trackCalls,
  type UnsettledCall,
} from "./transcript/calls.ts";
export { compact as applyCheckpoint, prune as applyPrune } from "./transcript/edits.ts";
export { hide, visibleText } from "./transcript/hide.ts";
export { answerText, type HistoryRow, readLongText, scanHistory } from "./transcript/history.ts";
export * from "./transcript/items.ts";
export * from "./transcript/projector.ts";
export * from "./transcript/refold.ts";
export {
  isInForce,
  type ModelRecord,
  modelRecord,
  type Refusal,
  type SentRequest,
  sendsOf,
} from "./transcript/requests.ts";
export * from "./transcript/view.ts";
export * from "./work-store.ts";
export * from "./worker.ts";
