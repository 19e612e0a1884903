import type { Resource, Tokenizer } from "@runledger/context";
import { type Dialect, isEventType, once } from "@runledger/events";
import type { AppendOptions, ReadOptions } from "@runledger/ledger";
import * as z from "zod";
import type { Settings } from "./configure.ts";
import type { PlanOptions } from "./context/planner.ts";
import type { Summariser } from "./context/summaries.ts";
import type { TargetOptions } from "./context/target.ts";
import {
  approval,
  callback,
  checkedInUse,
  duration,
  flag,
  history,
  internal,
  number,
  object,
  type Rules,
  signal,
  text,
  texts,
} from "./options.ts";
import type { SyncOptions } from "./sync/sync.ts";
import type { CallQuery } from "./tools/claim.ts";
import type { ToolOptions } from "./tools/run.ts";
import type { Approval, Settlement } from "./tools/settle.ts";

/** Code that a session works with. Unlike its settings, this is not recorded, so each process gives it again. */
export interface Helpers {
  /** The default is the session's own model wherever a call gives a `send`. With `false`, checkpoints are model-free. */
  summariser?: Summariser | false;
  /** Counts tokens in place of the built-in estimate. */
  tokenizer?: Tokenizer;
  /** The application's own refs, which Read then serves too. */
  resources?: readonly Resource[];
}

/** The options of `session.context`. With `send`, the session's own model writes any summary. */
export interface ContextOptions<D extends Dialect = Dialect> extends Omit<PlanOptions<D>, "dialect"> {
  /** @internal Leaves placeholders for credentials, where the caller need not be the one who gave them. */
  hideCredentials?: boolean;
}

type OrUnknown<T> = [T] extends [never] ? unknown : T;
/** What a stream that `send` may return is made of, and the whole response that it may return instead. */
type StreamEvent<Sent> = OrUnknown<Sent extends AsyncIterable<infer Event> ? Event : never>;
export type Whole<Sent> = OrUnknown<Exclude<Sent, AsyncIterable<unknown> | Response>>;

/** The options of `session.callModel`. */
export interface CallModelOptions<D extends Dialect = Dialect, Sent = unknown> extends Omit<ContextOptions<D>, "send"> {
  /** Hears a stream's events as they come. The last ones come once the answer is durable. A promise is awaited. */
  onEvent?(event: StreamEvent<Sent>): unknown;
}

/** Why a change was made, for whoever reads the ledger. */
export interface Explained {
  reason?: string;
}

const summariser = once(() =>
  z.custom(
    (value) => value === false || typeof value === "function" || typeof Object(value).send === "function",
    "a function, a model with a `send` function, or false is required",
  ),
);
const resources = once(() => z.array(z.object({})));
const seq = once(() => z.union([z.int().nonnegative(), z.literal(Infinity)], "a seq is a whole number from 0"));
const types = once(() => z.array(z.string().refine(isEventType, "this is not an event type")));
const outcome = once(() => z.enum(["ok", "error", "not-run"]));

export const HELPERS: Rules<Helpers> = { summariser, tokenizer: callback, resources };

export const SETTINGS: Rules<Settings> = {
  system: checkedInUse,
  tools: checkedInUse,
  model: checkedInUse,
  window: checkedInUse,
  policy: checkedInUse,
  readTool: checkedInUse,
};

const SUMMARY = { focus: text, retry: object, signal, compact: callback };
const TARGET = { params: checkedInUse, window: checkedInUse };
const CALL = { ...TARGET, ...SUMMARY, policy: internal, hideCredentials: internal };
const PLAN: Rules<PlanOptions> = { dialect: text, ...TARGET, ...SUMMARY, send: callback, policy: internal };

/** What each method of a session takes. */
export const RULES = {
  append: { expectedSeq: checkedInUse, idempotencyKey: checkedInUse } satisfies Rules<AppendOptions>,
  sync: { history, secrets: texts } satisfies Rules<SyncOptions>,
  events: { from: seq, to: seq, types, raw: flag } satisfies Rules<ReadOptions & { raw: true }>,
  follow: { from: seq, types, signal },
  context: { ...CALL, send: callback } satisfies Rules<ContextOptions>,
  callModel: { ...CALL, onEvent: callback } satisfies Rules<CallModelOptions>,
  runTool: {
    repeatable: flag,
    rerun: flag,
    timeoutMs: duration,
    approval,
    signal,
    native: internal,
    given: internal,
  } satisfies Rules<ToolOptions>,
  claimCall: { name: text, id: text, input: checkedInUse } satisfies Rules<CallQuery>,
  settle: { outcome, content: checkedInUse, actor: checkedInUse } satisfies Rules<Settlement>,
  resolveApproval: { approved: flag, reason: text, actor: checkedInUse } satisfies Rules<Approval>,
  render: { params: checkedInUse, at: number },
  status: { dialect: text, ...TARGET } satisfies Rules<TargetOptions>,
  fit: PLAN,
  compact: { ...PLAN, dryRun: flag },
  read: { ref: checkedInUse, maxBytes: number },
  explained: { reason: text } satisfies Rules<Explained>,
};
