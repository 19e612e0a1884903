import type { RetryOptions, Send } from "@runledger/agent";
import { optionsSchema, text } from "@runledger/engine";
import { type Dialect, type JsonObject, messageId } from "@runledger/events";
import * as z from "zod";
import type { SyncOptions } from "../sync.ts";

export const callNames = optionsSchema({
  /** Another session of the same ledger to record it in. It is created if there is none. */
  session: text,
  /** The conversation that it belongs to, by any name. `main` is the session's own. */
  thread: text,
  /** A repeat of a request with this id gets the recorded answer, and is not sent again. It covers each step of a run. */
  requestId: text,
  /** The `seq` that came with the last answer. If the conversation has moved on since, the request fails with `conflict`. */
  expectedSeq: z.int().nonnegative().optional(),
  /** Your own id for the request's last user message. */
  messageId: messageId,
  /** Your own id for the answer. It covers each step of a run. */
  answerId: messageId,
});

/** What a caller may say about its request, as an option or in a `runledger-` header. */
export interface CallNames extends z.input<typeof callNames> {}

/** One request that a caller has composed. */
export interface CallerExchange<D extends Dialect = Dialect> {
  dialect: D;
  /** Plain JSON. What no edit touches reaches `send` as the same objects. */
  body: unknown;
  /** Parameters that are not in the body, such as a model that is named in the URL. */
  params?: JsonObject;
  send: Send<D>;
  /**
   * Sends a request that cannot be fitted: `body` itself, or a copy without erased and redacted text. With `unfitted` set
   * too, it is never a copy. The default is `send`.
   */
  sendUnfitted?: Send<D>;
  signal?: AbortSignal;
  /** Receives the stream events for the caller. Calls of `readTool` must be filtered out of them. */
  onEvent?(event: unknown, readTool: string | undefined): void | Promise<void>;
  /** Told that a round which was not hidden has ended, and whether the caller's answer goes on in another. */
  onRound?(more: boolean): void | Promise<void>;
  /** Told before each request, and before a recorded answer, where in the ledger the call stands. */
  onPosition?(position: Pick<Forwarded, "seq" | "thread">): void;
  /** The tools that only pass the conversation to another agent. Their steps can be handed back without being guarded. */
  handoffs?: readonly string[];
  /** It has no tools and asks for structured output, as a guardrail does. */
  classifies?: boolean;
  /** The request has no tools, and its framework may run a guardrail before the agent that it guards. */
  mayGuard?: boolean;
  /** In the AI SDK's dialect, whether a Claude model gets cache markers. */
  cache?: boolean;
  /** Why it cannot be fitted, where only the adapter can tell. */
  unfitted?: string;
  /**
   * The ids of calls that the caller was given and now leaves out. Their steps were not lost in a crash, and are not
   * handed back.
   */
  droppedCalls?: readonly string[];
  /** The caller's own id for each item of the body's history, where each is one message. */
  messageIds?: readonly (string | undefined)[];
  /** Which step of the run under `requestId` this is, where the adapter knows that better than the messages tell. */
  step?: string;
}

export interface ForwardOptions extends Omit<CallNames, "session">, SyncOptions {
  retry?: RetryOptions;
  maxReadRounds?: number;
  /** What a gateway knows of its client: the thread that its own ids name, and whether nothing names even its session. */
  client?: { isAgent: boolean; thread?: string; anonymous: boolean };
  /** The adapter knows that it is a side call or a subagent, which never takes the session's own conversation. */
  side?: boolean;
}

/** One answer of the model's, in the dialect. */
export interface Round {
  response: unknown;
  /** It only called Read, and the caller has heard nothing of it. */
  hidden: boolean;
  /** It came from the ledger, and nothing was sent. */
  recorded: boolean;
}

export interface Forwarded {
  /** All but the last hold nothing but calls of `readTool`, which have been answered. */
  rounds: Round[];
  last: Round;
  readTool: string | undefined;
  /** What the caller's next request may give as `expectedSeq`. */
  seq: number;
  thread: string;
}
