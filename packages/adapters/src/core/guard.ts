import { setTimeout as sleep } from "node:timers/promises";
import { toolOptions } from "@runledger/agent";
import { flagOr, optionsSchema } from "@runledger/engine";
import type { Dialect, JsonObject, NewContentPart } from "@runledger/events";
import type { CallQuery, Session, Tool, ToolOptions, ToolResult } from "@runledger/runtime";
import type * as z from "zod";
import type { Review } from "./review.ts";
import { stop, throwIfStopped } from "./state.ts";

export const ledgerToolOptions = optionsSchema({
  ...toolOptions.pick({ repeatable: true, timeoutMs: true }).shape,
  /**
   * A function is asked at once. With `true`, OpenAI Agents and LangChain interrupt the run in their own way, and
   * elsewhere the call waits for `session.resolveApproval`, from any process.
   */
  approval: flagOr<(input: unknown, call: { name: string; id?: string }) => boolean | Promise<boolean>>(),
  /** Run a call again even if it ran in an abandoned attempt at its turn. A function is asked for each call. */
  rerun: flagOr<(input: unknown, call: { name: string; id?: string }) => boolean | Promise<boolean>>(),
});

/** How an adapter guards one tool. */
export interface LedgerToolOptions
  extends Pick<ToolOptions, "repeatable" | "timeoutMs">,
    z.input<typeof ledgerToolOptions> {}

/** What a framework may find out only once a call has started. */
export interface Running {
  /** Records the input that the tool gets after all. */
  amend(input: unknown): Promise<void>;
  /** Records a reviewer's decision. After a refusal, what is returned counts as the reviewer's words. */
  review(review: Review): Promise<void>;
}

interface GuardedOptions<T> extends LedgerToolOptions, Pick<ToolOptions, "signal" | "native"> {
  toContent?(value: T): unknown;
  recorded?(result: ToolResult): T;
  /** Takes the place of `recorded` for a result that was recorded with its `native` form, and gets it in that form. */
  restored?: { dialects: Dialect[]; from(block: JsonObject): T };
  /** For a framework that cannot pause a run: a call that needs approval waits here until it is resolved. */
  awaitsApproval?: boolean;
  /** An error that was recorded earlier goes to `recorded`, for a framework in which a throw ends the run. */
  returnsErrors?: boolean;
  /** The framework's own approval of the call, if it has had one. */
  review?: Review;
  /** The input before parsing. As JSON text it keeps the long numbers that parsing would round. */
  unparsed?: unknown;
}

type ApprovalFunction = Exclude<LedgerToolOptions["approval"], boolean | undefined>;

/** Carries what an option's function threw through `runTool`, whose other errors are the ledger's and stop the run. */
class ApprovalFailure extends Error {}

const APPROVAL_POLL_MS = 250;

/** A tool's output that reports a failure. It is recorded as the call's error, and the framework still gets it. */
export class ReportedFailure extends Error {
  readonly output: unknown;

  constructor(output: unknown, text = typeof output === "string" ? output : JSON.stringify(output)) {
    super(text);
    this.output = output;
  }
}

/** The output of a {@link ReportedFailure}. Any other error is thrown on. */
export function outputOfFailure(error: unknown): unknown {
  if (error instanceof ReportedFailure) return error.output;
  throw error;
}

/** Parsed content as a tool's output. An image link gets a media type, or else it would be recorded as plain data. */
export function asOutput(content: string | NewContentPart[]): string | NewContentPart[] {
  if (typeof content === "string") return content;
  return content.map((part) => (part.type === "url" && !part.native ? { mediaType: "image/*", ...part } : part));
}

/**
 * Runs a framework's tool through `runTool`, and returns or throws what the tool does. If the tool has already run, or
 * must not run, this returns the recorded text, converted by `recorded` if that is given.
 */
export async function guarded<T>(
  session: Session,
  query: CallQuery,
  run: (context: Parameters<Tool>[1], running: Running) => T | PromiseLike<T>,
  options: GuardedOptions<T> = {},
): Promise<T | string> {
  throwIfStopped(session, { keep: true });
  const { toContent, recorded, restored, awaitsApproval, approval, rerun, review, unparsed, returnsErrors, ...rest } =
    options;
  const { input, ...named } = query;
  const ask = async (decide: ApprovalFunction): Promise<boolean> => {
    try {
      return await decide(input, named);
    } catch (cause) {
      throw new ApprovalFailure("An option's function threw.", { cause });
    }
  };
  let returned: { value: T } | undefined;
  let result: ToolResult;
  let block: JsonObject | undefined;
  try {
    const { session: thread, call } = await session.locateCall(query);
    const { given, running } = watch(session, { ...query, unparsed }, (each) => thread.noteReview(call, each));
    const tool: Tool = async (_, context) => {
      returned = { value: await run(context, running) };
      return toContent ? toContent(returned.value) : returned.value;
    };
    const toolOptions = {
      ...rest,
      given,
      approval: typeof approval === "function" ? () => ask(approval) : approval,
      rerun: typeof rerun === "function" ? (await ask(rerun)) === true : rerun,
    };
    if (review) await thread.noteReview(call, { ...review, unlessStarted: true });
    for (;;) {
      result = await thread.runTool(call, tool, toolOptions);
      if (result.outcome !== "pending" || !awaitsApproval) break;
      // An abort ends the wait, and the next attempt records that the call was cancelled.
      await sleep(APPROVAL_POLL_MS, undefined, { signal: options.signal }).catch(() => undefined);
    }
    if (restored && !result.ran) block = await thread.nativeResult(call, restored.dialects);
  } catch (error) {
    if (error instanceof ApprovalFailure) throw error.cause;
    if (!options.signal?.aborted) stop(session, error);
    throw error;
  }
  if (restored && block) return restored.from(block);
  if ((result.outcome === "ok" || result.outcome === "not-run") && returned) return returned.value;
  if (result.outcome === "error" && (result.ran || !returnsErrors))
    throw "error" in result ? result.error : new Error(result.text);
  if (recorded) return recorded(result);
  return "value" in result ? (result.value as T) : result.text;
}

/** Builds the `given` option of `runTool`, and the `Running` handle through which a framework updates it. */
function watch(
  session: Session,
  { name, input, unparsed }: CallQuery & { unparsed?: unknown },
  noteReview: (review: Review) => Promise<unknown>,
): { given: ToolOptions["given"]; running: Running } {
  let amend: Running["amend"] | undefined;
  let isDeclined = false;
  const orStop = async (recording: Promise<unknown> | undefined): Promise<void> => {
    await recording?.catch((error: unknown) => {
      stop(session, error);
      throw error;
    });
  };
  return {
    given: {
      name,
      input: unparsed ?? input,
      mayKeepDigits: unparsed !== undefined,
      onStart(record) {
        amend = record;
      },
      wasDeclined: () => isDeclined,
    },
    running: {
      amend: (changed) => orStop(amend?.(changed)),
      review(review) {
        isDeclined = review.approved === false;
        return orStop(noteReview({ ...review, isWithinRun: true }));
      },
    },
  };
}
