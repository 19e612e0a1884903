import { awaitsFirstRequest, breakdownOf, ContextTooLargeError, type Fit } from "@runledger/context";
import { retryConflicts, type SessionWriter } from "@runledger/engine";
import {
  type CallerRecipe,
  type Dialect,
  type JsonObject,
  type NewEvent,
  observes,
  type Payload,
  quote,
  type Repair,
  RunledgerError,
} from "@runledger/events";
import { type Bodies, headersFor } from "@runledger/formats";
import { modelRecord, type SentRequest, sendsOf, type View, viewAt } from "@runledger/projections";
import type { LiveSpan } from "@runledger/telemetry";
import { unfitEvent } from "../recover/failures.ts";
import { cappedParams, wasRefused } from "../recover/learned-limits.ts";
import { adoptPrompt } from "../settings/prompt-in-params.ts";
import { interrupted, type NamedCall } from "../tools/outcome.ts";
import { hasUnrecordedTerms } from "./cache-terms.ts";
import type { Extension } from "./extension.ts";
import type { FitOptions, Plan, Planner, PlanOptions } from "./planner.ts";
import { renderView, requestEvent, viewFor } from "./render.ts";
import { changedParams, resolveTarget, type Target, type TargetOptions } from "./target.ts";

/** A request that fits the window, with the prunes and checkpoints that made it fit. */
export interface Context<D extends Dialect> extends Fit {
  body: Bodies[D];
  /** Headers that the body needs, such as a beta flag. */
  headers: Record<string, string>;
  /** The last event that it reflects. */
  seq: number;
}

/** A caller's request with the context's edits, its JSON text, and its part of the recipe. */
export interface Composed {
  body: object;
  text: string;
  caller: CallerRecipe;
  /** The parameters that it went out with. */
  params: JsonObject;
  extension: Extension;
}

export interface RequestOptions extends FitOptions {
  hideCredentials?: boolean;
  attempt?: number;
  /** Makes the body from a caller's own. `asked` is `target` before its output cap was lowered. */
  compose?(view: View, asked: Target, target: Target, repairs?: Repair[]): Promise<Composed>;
}

/** A request that has been recorded, and is ready to send. */
export interface Prepared {
  context: Context<Dialect>;
  plan: Plan;
  /** The JSON text of the body, where that has been written already. */
  text?: string;
  /** The seq of its `model.requested` event. */
  request: number;
  sent: Pick<SentRequest, "tokens" | "bytes" | "sends" | "hash">;
}

const MAX_RENDERS = 20;

/** Fits the context and renders it, for a caller that does its own sending. */
export function contextOf<D extends Dialect>(
  writer: SessionWriter,
  planner: Planner,
  dialect: D,
  options: PlanOptions,
): Promise<Context<D>> {
  return withRendered(writer, planner, dialect, options, async (context, plan, recipe) => {
    // The caller sends this itself, but it is still recorded in three cases. If it says that a call has no result, a late
    // result must not change what was sent. Cost is counted from the first recorded request. And other processes must
    // know how long the cache lasts.
    if (hasOpenPlaces(plan.view) || awaitsFirstRequest(plan) || hasUnrecordedTerms(plan))
      await writer.record([recipe()], { expectedSeq: plan.at.seq });
    return context;
  }).catch(async (error: unknown) => {
    // Recorded so that the next `sync` can withdraw the message, which a caller that sends only new messages cannot do.
    if (error instanceof ContextTooLargeError && (await writer.fingerprints()).state.from !== undefined)
      await writer.record([unfitEvent(error)]);
    throw error;
  });
}

/** Fits the context, renders it, and records the request at the very position that it was rendered from. */
export function prepareToSend(
  writer: SessionWriter,
  planner: Planner,
  dialect: Dialect,
  options: RequestOptions,
  span: LiveSpan,
): Promise<Prepared> {
  return withRendered(writer, planner, dialect, options, async (context, plan, recipe, text) => {
    const event = recipe();
    const { tokens, bytes, hash } = event.payload;
    const { requests, target, view, estimator, measure } = plan;
    if (
      options.trial?.refused.includes(hash) ||
      (!observes(view.config.policy) && wasRefused(modelRecord(requests, target.origin), hash, writer.events.now()))
    ) {
      // Nothing more could be dropped, so this is the very body that was refused for its size.
      throw new ContextTooLargeError(
        measure,
        { ...measure, tokens: tokens - 1 },
        breakdownOf(view, estimator, measure.scale),
        true,
      );
    }
    await writer.confirmLease();
    const { seq: request } = await writer.record([span.begin(event, context.body)], { expectedSeq: plan.at.seq });
    span.recorded(request);
    return {
      context,
      plan,
      text,
      request,
      sent: { tokens, bytes, hash, sends: sendsOf(requests, hash) },
    };
  });
}

/** Gives `use` a rendered context, and a fresh one if another event lands before `use` has recorded it. */
async function withRendered<D extends Dialect, T>(
  writer: SessionWriter,
  planner: Planner,
  dialect: D,
  { hideCredentials, compose, attempt, ...given }: RequestOptions,
  use: (context: Context<D>, plan: Plan, recipe: () => NewEvent<"model.requested">, text?: string) => Promise<T>,
): Promise<T> {
  const options = { request: {}, ...given, params: await adoptPrompt(writer, dialect, given.params) };
  const actions: Fit["actions"] = [];
  const fitCorrected = async (): Promise<{ fit: Fit; plan: Plan }> => {
    const { fit, plan } = await planner.fit({ ...options, dialect });
    // An experiment is planned afresh each time.
    if (options.trial) actions.length = 0;
    actions.push(...fit.actions);
    const corrections = startedSinceSent(plan).map(interrupted);
    if (corrections.length === 0) return { fit, plan };
    await writer.record(corrections, { expectedSeq: plan.at.seq });
    return fitCorrected();
  };
  return retryConflicts(async () => {
    const { fit, plan: fitted } = await fitCorrected();
    const { view, at, measure } = fitted;
    const target = {
      ...fitted.target,
      dialect,
      params: cappedParams(fitted.target, fitted.target.params, measure.tokens),
    };
    const composed = await compose?.(view, fitted.target, target, options.trial?.repairs);
    const body =
      (composed?.body as Bodies[D] | undefined) ??
      (await renderView(writer, view, target, ({ ref, reason }) =>
        writer.noticeOnce(
          "warning",
          "media-omitted",
          `The model is not shown the media at ${ref ?? "its prompt"}: ${reason}.`,
        ),
      ));
    const context = {
      ...fit,
      actions,
      body: hideCredentials ? body : writer.credentials.reveal(body),
      // A caller sets the headers that its own body needs.
      headers: composed && !view.checkpoint?.state ? {} : headersFor(dialect, body),
      seq: at.seq,
    };
    const facts = {
      position: at.seq,
      attempt,
      asked: replacedParams(fitted.target.params, composed?.params ?? target.params),
      tokens: measure.tokens,
      caller: composed?.caller,
      withheld: view.withheld,
      experiment: experimentOf(options, fitted),
    };
    const recipe = (): NewEvent<"model.requested"> => requestEvent(target, composed?.text ?? body, facts);
    const used = await use(context, { ...fitted, target }, recipe, context.body === body ? composed?.text : undefined);
    await planner.summariseBeside(fitted, options, composed?.extension);
    return used;
  }, MAX_RENDERS);
}

/** What the caller gave for the parameters that did not go out so. */
function replacedParams(asked: JsonObject, sent: JsonObject): JsonObject | undefined {
  const changed = asked === sent ? [] : changedParams(asked, sent);
  return changed.length > 0 ? Object.fromEntries(changed.map((key) => [key, asked[key] ?? null])) : undefined;
}

function experimentOf({ trial }: FitOptions, { edits }: Plan): Payload<"model.requested">["experiment"] {
  if (!trial) return undefined;
  const { cause, limit, expiresAt } = trial;
  return { cause, limit: limit && { ...limit, expiresAt }, edits: edits.length > 0 ? edits : undefined };
}

/**
 * The calls that a sent request showed as not run, and that have started since. What was sent must not change, so the
 * model learns of them from a later message.
 */
function startedSinceSent({ calls, view }: Plan): NamedCall[] {
  return calls.flatMap(({ eventId, index, name, seq, startedSeq, reported }) => {
    if (startedSeq === undefined || reported) return [];
    const step = view.items.findLast((item) => item.seq === seq);
    return step?.kind === "step" && step.slots[index] === "waiting" ? [{ call: { eventId, index }, name }] : [];
  });
}

function hasOpenPlaces({ items }: View): boolean {
  const step = items.findLast((item) => item.kind === "step");
  return (
    step !== undefined &&
    step.sentAt === undefined &&
    step.slots.some((slot) => slot === "waiting" || slot === "running")
  );
}

/** The request as the context stood after the event `seq`. */
export async function renderAt<D extends Dialect>(
  writer: SessionWriter,
  seq: number,
  options: TargetOptions & { dialect: D },
): Promise<Bodies[D]> {
  const { log } = writer;
  const head = await log.head();
  if (!Number.isInteger(seq) || seq < 1 || seq > head.seq) {
    throw new RunledgerError("invalid_input", `Session ${quote(log.name)} has events 1 to ${head.seq}, not ${seq}.`);
  }
  const view = await viewAt(log, seq);
  const target = resolveTarget(view.config, options);
  return renderView(writer, await viewFor(writer, view, seq, target), target);
}
