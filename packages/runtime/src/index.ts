export {
  type Action,
  type Breakdown,
  ContextTooLargeError,
  type Fit,
  type NoPrune,
  type Page,
  pageContent,
  type Size,
  type Summariser,
  type Summary,
  type SummaryRequest,
  type Tokenizer,
} from "@runledger/context";
export {
  type CallRef,
  ConflictError,
  type Dialect,
  type ErrorCode,
  type EventType,
  InvalidEventError,
  LedgerDamagedError,
  LedgerRegressedError,
  type NewContentPart,
  type NewEvent,
  type NewPart,
  type Part,
  type Payload,
  type Policy,
  type RawEvent,
  RunledgerError,
  type RuntimeEvent,
  type ToolDefinition,
} from "@runledger/events";
export type { Bodies } from "@runledger/formats";
export type { Appended, AppendOptions, ReadOptions } from "@runledger/ledger";
export type { Checkpoint } from "@runledger/projections";
export type { AuditOptions, Finding, Report } from "./audit.ts";
export type { Settings } from "./configure.ts";
export type { ImportOptions, ImportResult, TranscriptFormat } from "./import/index.ts";
export {
  type ForkOptions,
  type Ledger,
  type LedgerOptions,
  openLedger,
  type SessionOptions,
  type SessionSummary,
} from "./ledger.ts";
export type { Notice } from "./notices.ts";
export type { Compaction, PlanOptions } from "./planner.ts";
export type { Context, ContextOptions, Helpers, Session } from "./session.ts";
