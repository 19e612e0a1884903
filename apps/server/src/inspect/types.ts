// The replies of the inspector's routes. The page imports this file, so it imports nothing.
// Every route is a GET under /ledger/v1, takes the scope `read` or `audit`, and records nothing. An unknown query
// parameter is a 400. Times are milliseconds since 1970. Text offsets and lengths are in UTF-16 units.

/** Another session. It has no `id` if it was deleted, or if the token cannot reach it. */
export interface Relative {
  id?: string;
  deleted?: true;
  /** For a parent or a fork: the last event that the fork inherits. */
  seq?: number;
}

export interface SessionRow {
  id: string;
  uid: string;
  /** Its last seq, which counts inherited events too. */
  events: number;
  createdAt: number;
  /** The time of its last event. */
  activeAt?: number;
  parent?: Relative;
  spawner?: Relative;
  /** Its direct forks that the token reaches: at most 100, oldest first. */
  forks: Relative[];
  forkCount: number;
  error?: string;
}

/** `/inspect/sessions?q=&before=&limit=`: newest first. `q` is part of an id in any case; `limit` is 100, at most 500. */
export interface SessionPage {
  sessions: SessionRow[];
  /** The `before` of the next page. */
  next?: string;
  /** How many match `q` in all. */
  total: number;
}

/** `/sessions/{id}/inspect` */
export interface SessionDetail extends SessionRow {
  /** The chain hash at its last event. */
  head?: string;
}

/** The size of one agent request, or of the context that came before one assistant message. */
export interface ChartPoint {
  /** Of the `model.requested` event, or where it is reconstructed of the `model.responded` event. */
  seq: number;
  /** The source time of an imported event, else the time at which it was stored. */
  time: number;
  /** Estimated tokens: the system prompt and tools; the summary and what it keeps verbatim; the rest. */
  fixed: number;
  summary: number;
  tail: number;
  window: number;
  windowSource: "configured" | "catalogue" | "default" | "learned" | "allowance";
  /** The input tokens that the provider reported. */
  reported?: number;
  /** The answer has no request event: it was imported or appended. */
  reconstructed?: true;
  erased?: true;
}

export interface ChartMark {
  seq: number;
  time: number;
  kind: "prune" | "checkpoint" | "overflow";
  /** The size of the context before and after. For an overflow, `tokensBefore` is that of the refused request. */
  tokensBefore?: number;
  tokensAfter?: number;
  /** Such as "3 items: stale", "summary, pressure" or "overflow". */
  label: string;
}

/**
 * `/sessions/{id}/inspect/chart?after=`: up to 20,000 points, and the marks among them. Pass `next` as `after`: at once
 * while `more`, and later for a live tail. A request that awaits its answer is sent again, with any marks after it, so
 * replace both by seq.
 */
export interface Chart {
  points: ChartPoint[];
  marks: ChartMark[];
  next: number;
  more: boolean;
  head: number;
  /** The seq of the last erasure, or 0. When it changes, earlier points and rows have changed: load them again. */
  erasureSeq: number;
  /** Why it stops early: an event is damaged, or from a newer release. */
  problem?: string;
}

export interface Row {
  seq: number;
  id: string;
  /** An event type, or `damaged` (with no id or time) in the place of an event that cannot be read. */
  type: string;
  time: number;
  sourceTime?: number;
  actor?: string;
  /** One line of at most 200 characters. */
  gist: string;
  /** Of the payload. */
  bytes: number;
  /** For a result, a start or an approval: its tool. For an answer: the tools that it calls, separated by commas. */
  tool?: string;
  /** A result's outcome, a failure's kind or an answer's stop reason. */
  outcome?: string;
  /** A failure, a result that is an error or unknown, a denial, or an answer that ended badly. */
  error?: true;
  /** The seq to give to the prompts route: a request's own, an answer's request, or an answer's own if it has none. */
  prompt?: number;
  imported?: true;
  erased?: true;
  inherited?: true;
}

/** `/sessions/{id}/inspect/rows?from=&to=` or `?seqs=3,17,40`: at most 500 rows, in order of seq. */
export interface Rows {
  rows: Row[];
  head: number;
}

// `/sessions/{id}/inspect/rows/stream?after=` is the live tail: server-sent events, each with a Row as its data and the
// seq as its id. Read it with fetch, since an EventSource cannot send a token.

/**
 * `/sessions/{id}/inspect/matches?type=&q=&errors=true&from=`: the seqs that pass every filter, ascending. `type` is
 * separated by commas, and `q` is sought in any case in the whole payload's text. A page may be empty and have a `next`.
 */
export interface Matches {
  seqs: number[];
  /** The `from` of the next page. Without it, the search has reached `head`. */
  next?: number;
  head: number;
}

/** The start of a text. It was cut if `text.length < length`. */
export interface Clipped {
  text: string;
  length: number;
}

export interface Block extends Clipped {
  /** The same in every prompt that holds this block. */
  key: string;
  kind: "system" | "tool-definition" | "summary" | "text" | "reasoning" | "call" | "result" | "media" | "opaque";
  role: "system" | "user" | "assistant" | "tool";
  /** The event that it comes from. For the summary that is the checkpoint. */
  seq?: number;
  tokens: number;
  /** The tool of a definition, a call or a result. A call's text is its arguments. */
  name?: string;
  outcome?: string;
  /** It stands for text or media that the model was not shown. */
  placeholder?: true;
  /** For the read route: what a placeholder names, or where media or a summary's messages are. */
  ref?: string;
  /** The checkpoint keeps it verbatim. */
  kept?: true;
  erased?: true;
  /** Against the previous point. `removed` comes only with `show=changes`. */
  change?: "added" | "changed" | "removed";
  /** What a changed block was. */
  before?: Clipped & { tokens: number };
}

export interface Difference {
  added: number;
  changed: number;
  removed: number;
  tokensBefore: number;
  /** How many leading blocks, and their tokens, are as they were. A provider's cache ends there at best. */
  sharedBlocks: number;
  sharedTokens: number;
}

/**
 * `/sessions/{id}/inspect/prompts/{seq}?show=all|changes&offset=&limit=`: what the model saw. `seq` is a point, a
 * summary request or an answer; any other event stands for the next point, or else the last. A session with no point is
 * a 404. `limit` is 200 blocks, at most 1,000; a page also ends at about 512 KiB, and a block is cut at 4,000 characters.
 */
export interface PromptView {
  /** The point that `seq` stood for. */
  seq: number;
  time: number;
  purpose: "agent" | "summary";
  /**
   * `verified`: its provider body was rendered again and matches the recorded hash. `reconstructed`: no request was
   * recorded. `erased`: it held something erased, and has no blocks. `mismatch` and `unchecked` come with a `problem`.
   */
  check: "verified" | "reconstructed" | "erased" | "mismatch" | "unchecked";
  problem?: string;
  hash?: string;
  dialect?: string;
  model?: string;
  /** The estimate of all its blocks, and the provider's count. */
  tokens: number;
  reported?: number;
  window?: number;
  /** The event that answered it, or recorded its failure. */
  answerSeq?: number;
  /** The points around it. */
  previous?: number;
  next?: number;
  /** Absent at the first point, for a summary request, and if either side is erased. */
  difference?: Difference;
  /** One page of the blocks that `show` selects, of `total`. */
  blocks: Block[];
  offset: number;
  total: number;
  nextOffset?: number;
}

/** `/sessions/{id}/inspect/prompts/{seq}/text?key=&at=`: 64 Ki characters of a block. For old text, ask at `previous`. */
export interface BlockText extends Clipped {
  /** The `at` of the rest. */
  next?: number;
}

/** Each entry of `/sessions/{id}/checkpoints`. */
export interface Checkpoint {
  id: string;
  seq: number;
  time: number;
  /** It replaces `fromSeq` to `throughSeq`, and what came before through its predecessor (an id). */
  fromSeq: number;
  throughSeq: number;
  predecessor?: string;
  reason: string;
  method: string;
  summary: string;
  keep?: number[];
  files?: string[];
  calls?: string[];
  tokensBefore?: number;
  tokensAfter?: number;
  verified: boolean;
  /** `in-force`, `superseded`, `unverified`, `reverted`, `excluded`, `rewound` or `erased`. */
  status: string;
}

/**
 * `/sessions/{id}/inspect/messages?from=&to=&limit=`: the messages of a range as they were recorded, such as the range
 * that a checkpoint replaced. `limit` is 100 messages, at most 500. A block is cut at 4,000 characters; the rest is
 * behind its `ref` or in its event. A page may be empty and have a `next`.
 */
export interface Messages {
  blocks: Block[];
  /** The `from` of the next page. */
  next?: number;
}

export interface UnknownCall {
  /** The answer that made it, and its place among that answer's calls. */
  seq: number;
  eventId: string;
  index: number;
  name: string;
  /** Its arguments, on one line of at most 200 characters. */
  arguments: string;
  idempotencyKey: string;
  /** `open`: it has no outcome. `unknown`: it was recorded as that. `settled`: a real outcome came afterwards. */
  state: "open" | "unknown" | "settled";
  /** It was imported or inherited, so this session will never run it. */
  foreign: boolean;
  startedSeq?: number;
  unknownSeq?: number;
  settledSeq?: number;
  outcome?: string;
}

/** `/sessions/{id}/inspect/calls?offset=`: calls that may have taken effect with no known outcome, 500 at a time. */
export interface UnknownCalls {
  calls: UnknownCall[];
  total: number;
  /** How many of them are still not settled. */
  unsettled: number;
  /** As for the chart. */
  problem?: string;
  nextOffset?: number;
}
