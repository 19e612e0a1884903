import { type Fit, promptOf } from "@runledger/context";
import { type Dialect, hasCode, quote, RunledgerError } from "@runledger/events";
import { type Bodies, headersFor, omittedMedia } from "@runledger/formats";
import { type View, viewAt } from "@runledger/projections";
import type { Journal } from "./journal.ts";
import type { Plan, Planner, PlanOptions } from "./planner.ts";
import { renderView, requestEvent, viewFor } from "./request.ts";
import { resolveTarget, type TargetOptions } from "./target.ts";

/** A request that fits, and what it took. */
export interface Context<D extends Dialect> extends Fit {
  body: Bodies[D];
  /** Headers that the body needs, such as a beta flag. */
  headers: Record<string, string>;
  /** The last event that it reflects. */
  seq: number;
}

/** A context, the plan behind it, and the seq of its `model.requested` event if it has one. */
export interface Prepared<D extends Dialect> {
  context: Context<D>;
  plan: Plan;
  request?: number;
}

const MAX_RENDERS = 20;

/** Fits the context and renders it. */
export async function prepare<D extends Dialect>(
  journal: Journal,
  planner: Planner,
  dialect: D,
  options: PlanOptions,
): Promise<Prepared<D>> {
  const actions: Fit["actions"] = [];
  for (let renders = 1; ; renders++) {
    const { fit, plan } = await planner.fit({ ...options, dialect });
    const { view, at, measure, target } = plan;
    actions.push(...fit.actions);
    const body = await renderView(journal, view, { ...target, dialect });
    const context = { ...fit, actions, body, headers: headersFor(dialect, body), seq: at.seq };
    for (const { ref, reason } of omittedMedia(promptOf(view), target.capabilities)) {
      journal.noticeOnce(
        "warning",
        "media-omitted",
        `The model is not shown the media at ${ref ?? "its prompt"}: ${reason}.`,
      );
    }
    if (!hasOpenPlaces(view)) return { context, plan };
    // The request says that a call has no result. Recording it keeps a late one from changing what was sent.
    try {
      const event = requestEvent(target, body, { position: at.seq, tokens: measure.tokens });
      return { context, plan, request: (await journal.record([event], { expectedSeq: at.seq })).seq };
    } catch (error) {
      if (!hasCode(error, "conflict") || renders === MAX_RENDERS) throw error;
    }
  }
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
  journal: Journal,
  seq: number,
  options: TargetOptions & { dialect: D },
): Promise<Bodies[D]> {
  const { log } = journal;
  const head = await log.head();
  if (!Number.isInteger(seq) || seq < 1 || seq > head.seq) {
    throw new RunledgerError("invalid_input", `Session ${quote(log.name)} has events 1 to ${head.seq}, not ${seq}.`);
  }
  const view = await viewAt(log, seq);
  const target = resolveTarget(view.config, options);
  return renderView(journal, await viewFor(journal, view, seq, target), target);
}
