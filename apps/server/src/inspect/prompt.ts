import { modelOf } from "@runledger/agent";
import { rerender, viewSentIn } from "@runledger/audit";
import { summaryPrompt } from "@runledger/context";
import type { SessionReader } from "@runledger/engine";
import { type EventOf, hasCode, RunledgerError } from "@runledger/events";
import { eventsIn, type SessionLog } from "@runledger/ledger";
import { copyView, type Fold, type Source, transcriptProjector, type View, viewAt } from "@runledger/projections";
import { blocksOf, summaryBlocks, type Whole } from "./blocks.ts";
import { type Compared, compare, tokensIn } from "./difference.ts";
import { known, lineOf } from "./events.ts";
import { asForeign } from "./foreign.ts";
import type { Point, Survey } from "./survey.ts";
import type { PromptView } from "./types.ts";

type Requested = EventOf<"model.requested">;
export type Subject = Requested | EventOf<"model.responded">;

/** The part of a prompt's view that can be cached, for as long as the record is unchanged. */
export interface Seen {
  facts: Pick<PromptView, "purpose" | "check" | "problem" | "hash" | "dialect" | "model" | "tokens" | "difference">;
  entries: Compared[];
}

/** The previous point's view. It has a `position` if it was replayed to there, and so can be folded on. */
interface Start {
  view: View;
  position?: number;
}

/** A summary is answered before the agent's next request, with at most a few other events in between. */
const MAX_ANSWER_DISTANCE = 1000;

/** The request, or the answer without one, that `seq` stands for. */
export async function subjectAt(log: SessionLog, survey: Survey, seq: number): Promise<Subject | undefined> {
  const event = known(log, await log.event(seq));
  if (event?.type === "model.requested") return event;
  const request = event?.type === "model.responded" || event?.type === "model.failed" ? event.payload.request : 0;
  const asked = request && request < seq ? known(log, await log.event(request)) : undefined;
  if (asked?.type === "model.requested" && !survey.pointAt(seq)) return asked;
  const point = survey.points[survey.indexAt(seq)] ?? survey.points.at(-1);
  const found = point && known(log, await log.event(point.seq));
  return found?.type === "model.requested" || found?.type === "model.responded" ? found : undefined;
}

/** With `damage` anywhere in the session, no request is called verified. */
export async function seenAt(
  reader: SessionReader,
  survey: Survey,
  subject: Subject,
  damage: Error | undefined,
): Promise<Seen> {
  const request = subject.type === "model.requested" ? subject : undefined;
  const { purpose = "agent", summary, position = Infinity } = request?.payload ?? {};
  if (request?.erased) {
    const { dialect, tokens } = request.payload;
    return { facts: { purpose, check: "erased", dialect, tokens }, entries: [] };
  }
  const previous = survey.points[survey.indexAt(subject.seq) - 1];
  const comparable = purpose === "agent" && previous && (previous.reconstructed || !previous.erased);
  const at = Math.min(position, subject.seq - 1);
  const source = reader.log;
  const earlier = comparable ? await startAt(source, survey, previous) : undefined;
  const view = survey.viewOf(survey.pointAt(subject.seq)) ?? (await foldTo(source, at, earlier));
  const seenBy = (seq: number, each: View): View => (survey.imported.has(seq) ? asForeign(each) : each);
  const sent = request ? viewSentIn(request, view) : view;
  const items = sent.items.filter(({ seq }) => seq <= (summary?.throughSeq ?? at));
  const blocks: Whole[] = summary?.chunk
    ? summaryBlocks(await summaryPrompt(sent, summary))
    : await blocksOf(seenBy(subject.seq, { ...sent, items }));
  const asked = comparable ? known(reader.log, await reader.log.event(previous.seq)) : undefined;
  const before = earlier && asked?.type === "model.requested" ? viewSentIn(asked, earlier.view) : earlier?.view;
  const compared = before && compare(await blocksOf(seenBy(previous?.seq ?? 0, before)), blocks);
  const origin = subject.type === "model.responded" ? subject.payload.origin : undefined;
  const provenance = request
    ? await checked(reader, request, view, damage)
    : ({ check: "reconstructed", dialect: origin?.api, model: origin?.model } as const);
  return {
    facts: { purpose, ...provenance, tokens: tokensIn(blocks), difference: compared?.difference },
    entries: compared?.entries ?? blocks.map((block) => ({ block })),
  };
}

async function startAt(source: Source, survey: Survey, point: Point): Promise<Start> {
  const held = survey.viewOf(point);
  return held ? { view: held } : { view: await viewAt(source, point.position), position: point.position };
}

/** The view at `seq`, folded on from an earlier one where it can be, so that the tail is read and weighed once. */
async function foldTo(source: Source, seq: number, start: Start | undefined): Promise<View> {
  if (start?.position === undefined || start.position > seq) return viewAt(source, seq);
  const state = { ...transcriptProjector.initial(), view: copyView(start.view) };
  const fold: Fold = { source, put: () => undefined, putChunk: () => undefined };
  for await (const event of eventsIn(source, { from: start.position + 1, to: seq })) {
    await transcriptProjector.apply(state, event, fold);
  }
  await transcriptProjector.settle?.(state, seq, source, "read");
  return state.view;
}

async function checked(
  reader: SessionReader,
  request: Requested,
  view: View,
  damage: Error | undefined,
): Promise<Omit<Seen["facts"], "purpose" | "tokens">> {
  const { hash, dialect, params } = request.payload;
  const facts = { hash, dialect, model: modelOf(params) };
  try {
    await rerender(reader, request, view);
    // A request that was rewritten with new hashes shows only where the chain breaks after it.
    return damage ? { ...facts, check: "unchecked", problem: damage.message } : { ...facts, check: "verified" };
  } catch (error) {
    const isAboutIt = (["request_mismatch", "unsupported_format", "ledger_damaged"] as const).some((code) =>
      hasCode(error, code),
    );
    if (!isAboutIt || !(error instanceof RunledgerError)) throw error;
    return { ...facts, check: error.code === "request_mismatch" ? "mismatch" : "unchecked", problem: error.message };
  }
}

/** What came of a summary request. */
export async function answerTo(
  log: SessionLog,
  seq: number,
): Promise<Pick<Point, "answerSeq" | "failureSeq" | "reported">> {
  const range = { from: seq + 1, to: seq + MAX_ANSWER_DISTANCE, types: ["model.responded", "model.failed"] } as const;
  for await (const raw of log.read(range)) {
    const event = known(log, raw);
    if (event?.type === "model.failed" && event.payload.request === seq)
      return { answerSeq: event.seq, failureSeq: event.seq };
    if (event?.type === "model.responded" && event.payload.request === seq)
      return { answerSeq: event.seq, reported: event.payload.usage?.inputTokens };
  }
  return {};
}

/** Why a request failed, from its `model.failed` or from an answer that stopped for an overflow. */
export async function failureAt(log: SessionLog, seq: number | undefined): Promise<PromptView["failure"]> {
  const event = seq === undefined ? undefined : known(log, await log.event(seq));
  if (event?.type !== "model.failed") return event && { seq: event.seq, kind: "overflow", message: "" };
  const { kind, status, message } = event.payload;
  return { seq: event.seq, kind, status, message: lineOf(message) };
}
