import { type CallRef, once } from "@runledger/events";
import type { ExportOptions } from "@runledger/ledger/export";
import type { CustomProjector } from "@runledger/projections";
import * as z from "zod";
import type { AuditOptions, VerifyOptions } from "./audit/audit.ts";
import type { Settings } from "./configure.ts";
import type { ImportOptions } from "./import/check.ts";
import type { DeleteOptions, RetentionOptions } from "./lifecycle/delete.ts";
import type { EraseOptions } from "./lifecycle/erase.ts";
import type { Notice } from "./notices.ts";
import { callback, checkedInUse, duration, flag, number, object, type Rules, signal, text } from "./options.ts";
import type { Redact } from "./redaction/redactor.ts";
import { HELPERS, type Helpers, SETTINGS } from "./session-options.ts";
import type { WorkOptions } from "./workers/options.ts";

/** The options of {@link openLedger}. */
export interface LedgerOptions {
  /** With `false`, a store that does not exist is an error. */
  create?: boolean;
  /** A folder or a PostgreSQL URL for the projections and leases. The default is the ledger's own location. */
  projections?: string;
  /** The clock, in milliseconds since 1970. */
  now?: () => number;
  /** Receives warnings and reasons. By default, warnings go to `process.emitWarning`. */
  onNotice?: (notice: Notice) => void;
  /** How many sessions' contexts stay in memory. The default is 128. */
  cachedSessions?: number;
  /** How long a stalled process keeps others from driving its session. The default is 30,000. */
  leaseMs?: number;
  /** The application's own projectors. They run like the built-in ones, and `session.projection` reads them. */
  projectors?: readonly CustomProjector[];
  /** With `false`, storing projections is left to workers. A read still catches up by itself, and is never stale. */
  background?: boolean;
  /** Changes text before it is hashed and stored. It never sees signatures, opaque blocks or media. */
  redact?: Redact;
}

/** The options of `ledger.session`: settings, which are recorded, and code, which each process gives again. */
export interface SessionOptions extends Settings, Helpers {
  /** With `false`, a session that does not exist is an error. */
  create?: boolean;
  /** Recorded when the session is created. It must be JSON. */
  metadata?: object;
  /** For a subagent, the id of the session that spawns it, and the call that does. Recorded when it is created. */
  spawnedBy?: { session: string; call?: CallRef };
}

/** Where `ledger.fork` branches, and the code that the new session works with. */
export interface ForkOptions extends Helpers {
  /** The last event to inherit. The default is the parent's last. */
  at?: number;
  /** Inherit everything up to the checkpoint with this id, but not the checkpoint. */
  beforeCheckpoint?: string;
}

const positive = once(() => z.int().positive());
const spawnedBy = once(() => z.strictObject({ session: text(), call: object().optional() }));
const summariseAhead = once(() =>
  z.strictObject({
    summariser: HELPERS.summariser().refine(Boolean, "a summariser is required"),
    focus: text().optional(),
  }),
);

const DELETE: Rules<DeleteOptions> = { dryRun: flag, forks: flag, subagents: flag };
const AUDIT: Rules<AuditOptions> = { prefix: text, onProgress: callback };

/** What `openLedger` and each method of a ledger take. */
export const RULES = {
  open: {
    create: flag,
    projections: checkedInUse,
    now: callback,
    onNotice: callback,
    cachedSessions: positive,
    leaseMs: duration,
    projectors: checkedInUse,
    background: flag,
    redact: callback,
  } satisfies Rules<LedgerOptions>,
  session: { ...SETTINGS, ...HELPERS, create: flag, metadata: checkedInUse, spawnedBy } satisfies Rules<SessionOptions>,
  sessions: { prefix: text, after: text },
  fork: { ...HELPERS, at: number, beforeCheckpoint: text } satisfies Rules<ForkOptions>,
  import: {
    session: checkedInUse,
    from: checkedInUse,
    salvage: flag,
    key: checkedInUse,
    onProgress: callback,
    onWarning: callback,
  } satisfies Rules<ImportOptions>,
  export: { sign: checkedInUse, redacted: flag, onProgress: callback } satisfies Rules<ExportOptions>,
  erase: { reason: checkedInUse, actor: checkedInUse, dryRun: flag } satisfies Rules<EraseOptions>,
  delete: DELETE,
  expire: { ...DELETE, olderThanMs: checkedInUse, prefix: text } satisfies Rules<RetentionOptions>,
  verify: {
    ...AUDIT,
    requests: flag,
    ledgerOnly: flag,
    head: checkedInUse,
    key: checkedInUse,
  } satisfies Rules<VerifyOptions>,
  rebuild: AUDIT,
  work: {
    projectors: checkedInUse,
    signal,
    leaseMs: checkedInUse,
    pollMs: checkedInUse,
    retireAfterMs: checkedInUse,
    summariseAhead,
    log: callback,
  } satisfies Rules<WorkOptions>,
};
