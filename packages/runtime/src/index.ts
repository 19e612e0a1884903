export {
  type Action,
  type CatalogueEntry,
  ContextTooLargeError,
  catalogue,
  type Fit,
  type Page,
  pageContent,
  type Resource,
  readToolDefinition,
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
  type JsonObject,
  LedgerDamagedError,
  LedgerRegressedError,
  type NewContentPart,
  type NewEvent,
  type NewPart,
  type Part,
  type Payload,
  type Policy,
  type PolicyName,
  type RawEvent,
  RunledgerError,
  type RuntimeEvent,
  type ToolDefinition,
  type Usage,
} from "@runledger/events";
export type { Bodies } from "@runledger/formats";
export type { Appended, AppendOptions, Backup, ReadOptions, Receipt, Remnant } from "@runledger/ledger";
export type { ExportHead, ExportOptions } from "@runledger/ledger/export";
export type { Checkpoint, CustomProjector as Projector, RowQuery } from "@runledger/projections";
export type { AuditOptions, Finding, Report, VerifyOptions } from "./audit/audit.ts";
export type { Settings } from "./configure.ts";
export type { Context } from "./context/context.ts";
export type { EventRef } from "./context/decisions.ts";
export type { Compaction, PlanOptions } from "./context/planner.ts";
export type { Status } from "./context/status.ts";
export type { Summariser } from "./context/summaries.ts";
export type { TargetOptions } from "./context/target.ts";
export type { VerifyExportOptions } from "./export/file.ts";
export { verifyExport } from "./export/index.ts";
export type { CallNames } from "./forward/options.ts";
export type { FolderImport } from "./import/folder.ts";
export type { ImportOptions, ImportResult, TranscriptFormat } from "./import/index.ts";
export type { AppendMessage } from "./journal/telemetry.ts";
export { type Ledger, openLedger } from "./ledger.ts";
export type { ForkOptions, LedgerOptions, SessionOptions } from "./ledger-options.ts";
export type { DeleteOptions, Deletion, RetentionOptions } from "./lifecycle/delete.ts";
export type { EraseOptions, Erasure } from "./lifecycle/erase.ts";
export type { SessionSummary } from "./listing.ts";
export type { Message } from "./messages.ts";
export type { ModelAnswer } from "./model/call.ts";
export { type EndpointOptions, endpoint } from "./model/endpoint.ts";
export { HttpError } from "./model/receive.ts";
export { CircuitOpenError, type RetryOptions } from "./model/retry.ts";
export type { Model, Send, SendInfo } from "./model/send.ts";
export type { Notice } from "./notices.ts";
export type { Projection } from "./projection.ts";
export type { Redact } from "./redaction/redactor.ts";
export type { Session } from "./session.ts";
export type { CallModelOptions, ContextOptions } from "./session-options.ts";
export type { Synced, SyncOptions } from "./sync/sync.ts";
export type { OpenCall, ToolCall } from "./tools/calls.ts";
export type { CallQuery } from "./tools/claim.ts";
export type { ToolResult } from "./tools/outcome.ts";
export type { Tool, ToolOptions } from "./tools/run.ts";
export type { Approval, Settlement } from "./tools/settle.ts";
export type { Backlog } from "./workers/backlog.ts";
export type { WorkLog, WorkOptions } from "./workers/options.ts";
