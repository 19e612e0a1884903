import { checkpointReverts, STAND_IN, warnOfResent } from "@runledger/agent";
import type { Entry } from "@runledger/context";
import { retryConflicts, type SessionWriter, warnOfHiddenCalls } from "@runledger/engine";
import {
  ConflictError,
  type EventType,
  LIMITS,
  type NewEvent,
  observes,
  type Payload,
  prepareEvent,
  standIn,
} from "@runledger/events";
import type { Draft } from "@runledger/ledger";
import { CALLER, type Fingerprints, type KnownTurn, type View } from "@runledger/projections";
import { Changes, type Stored } from "./changes.ts";
import { departuresOf } from "./departures.ts";
import { withoutErasedPrompt, withoutMovedErased, withStandIns } from "./erased.ts";
import { matchRequest } from "./match.ts";
import { idsOf, type MessageIds } from "./message-ids.ts";
import { type NewPiece, pieceChanges } from "./pieces.ts";
import { recordPrompt } from "./prompt.ts";
import { repeatedPrompt } from "./repeats.ts";
import { type SentRequest, type SentUnit, written } from "./request.ts";
import { asksForSummary, findSummary } from "./summaries.ts";
import { withdrawalOf } from "./withdraw.ts";

const STAND_INS = [STAND_IN, String(standIn("tool.finished").content)];

export interface RecordOptions {
  /** The request holds only what is new. */
  supplied: boolean;
  /** It will be sent as it came, so its shape is recorded too, and steps may be handed back to its caller. */
  forwarded?: boolean;
  /** It opens a thread that was forked for it. */
  aside?: boolean;
  /** Its request id or expected seq shows that it is no repeat of the last, whatever it says. */
  isNew?: boolean;
  ids?: MessageIds;
  handoffs?: readonly string[];
  droppedCalls?: readonly string[];
  isGuarded?(name: string): boolean;
  /** What the session's recent summaries said, its threads' included. */
  summaryQuotes(): Promise<string[]>;
}

export interface Recorded {
  /** The request without what had been erased by `seq`. Its history is in `entries`. */
  request: SentRequest;
  seq: number;
  entries: Entry[];
  /** How many events were recorded besides the request's shape, and whether one of them is a rewind. */
  events: number;
  rewound: boolean;
  /** The seq of a recorded answer that the caller must get in place of a new one. */
  handBack?: number;
}

/** Records whatever a request holds that the conversation lacks. Doing so again records nothing. It must run as an edit. */
export function recordRequest(writer: SessionWriter, given: SentRequest, options: RecordOptions): Promise<Recorded> {
  return retryConflicts(async () => {
    let before = await writer.transcript();
    const withdrawal = options.supplied ? await withdrawalOf(writer, before) : [];
    if (withdrawal.length > 0) {
      await writer.record(withdrawal, { expectedSeq: before.at.seq });
      before = await writer.transcript();
    }
    const request = await withoutErasedPrompt(writer, given);
    await recordPrompt(writer, request, options.supplied, before);
    const once = (): Promise<Recorded | undefined> => attempt(writer, request, options, before.at.seq);
    return (await once()) ?? once().then(required);
  });
}

/** Whether an erasure has been recorded after this seq, so that a request as it was then may hold what that took. */
export async function isErasedSince(writer: SessionWriter, seq: number): Promise<boolean> {
  return ((await writer.transcript()).activity.erasureSeq ?? 0) > seq;
}

function required(recorded: Recorded | undefined): Recorded {
  if (!recorded) throw new Error("a checkpoint that was reverted still stands");
  return recorded;
}

/** Gives `undefined` if it first had to revert the checkpoints that stood for what the caller has changed. */
async function attempt(
  writer: SessionWriter,
  request: SentRequest,
  options: RecordOptions,
  since: number,
  isClean = false,
): Promise<Recorded | undefined> {
  const { supplied, forwarded, aside = false } = options;
  const matched = await matchRequest(writer, request, supplied, options.ids);
  const { aligner, matches, state, view, seq } = matched;
  if (await isErasedSince(writer, since)) throw new ConflictError(writer.log.name, since, seq);
  const summary = supplied || aside ? undefined : await findSummary(aligner, matches, options.summaryQuotes);
  const isAnchored = matches.length > 0 || (!supplied && aligner.known.some(({ recorded }) => !recorded.fingerprint));
  const pairs = summary || !isAnchored ? matches : aligner.withRewordings(matches);
  const started = (name: string): boolean =>
    aligner.known.some(({ recorded, slots }) =>
      recorded.calls?.some((call) => call.name === name && slots[call.index]?.guarded),
    );
  const isGuarded = (name: string): boolean => options.isGuarded?.(name) || started(name);
  const departures = departuresOf(aligner, pairs, {
    supplied,
    aside: aside || asksForSummary(request),
    handoffs: options.handoffs,
    compacts: summary !== undefined,
    edited: matched.edited,
    regenerates: matched.regenerates,
    droppedCalls: options.droppedCalls,
    isGuarded: forwarded ? isGuarded : undefined,
    onlyGuarded: forwarded && observes(view.config.policy),
  });
  const sent = { dialect: request.dialect, from: matched.from, resumed: seqsOf(departures.resumed) };
  if (departures.handBack) {
    // The caller's loop has gone back to an earlier step, so its shorter history is not recorded as an edit.
    const pieces: Payload<"history.sent">["pieces"] = [[0, state.pieces.length]];
    if (sent.resumed)
      await writer.append([draftOf({ type: "history.sent", payload: { ...sent, pieces } })], { expectedSeq: seq });
    return { request, seq, entries: [], events: 0, rewound: false, handBack: departures.handBack.seq };
  }

  const wasSent = forwarded ? (at: number) => state.pieces.some(({ of }) => of.includes(at)) : undefined;
  const now = writer.events.now();
  const ids = idsOf(request, options.ids);
  const isNew = options.isNew || ids.size > 0;
  const changes = new Changes(aligner, pairs, departures, {
    dialect: request.dialect,
    nextSeq: seq + 1,
    now,
    supplied,
    ids,
    repeats: supplied && !isNew && pairs.length === 0 ? repeatedPrompt(aligner) : undefined,
    isGuarded,
    wasSent,
  });
  const { stored } = changes;
  const clean = isClean
    ? request
    : await withoutMovedErased(writer, request, { aligner, pairs, stored, seq, supplied });
  if (clean !== request) return attempt(writer, clean, options, since, true);
  if (await revertVoided(writer, view, changes.touched)) return undefined;

  const drafts = changes.events.map(({ event, ...more }): Draft => ({ ...draftOf(event), ...more }));
  const summarySeq = summary && changes.stored.get(summary)?.seq;
  if (summarySeq) drafts.push(draftOf(await clientCheckpoint(writer, departures.omitted, summarySeq)));
  const events = drafts.length;
  const units = request.units.map((each) => {
    const unit = withStandIns(request, each, (message) => stored.get(message)?.erased);
    return unit === each.unit ? each : { ...each, unit, ...written(unit) };
  });
  const pieces = forwarded ? piecesOf(request, units, changes.stored, view) : [];
  const bySeq = new Map(drafts.map((draft, at) => [seq + 1 + at, draft]));
  const payload = { ...sent, pieces: await pieceChanges(writer, pieces, state.pieces, bySeq) };
  if (!isRepeat(payload, state)) drafts.push(draftOf({ type: "history.sent", payload }));
  await appendAll(writer, drafts, seq);
  if (isClean && drafts.some(({ text }) => STAND_INS.some((words) => text.includes(words)))) warnOfResent(writer);
  if (departures.rewindTo !== undefined) await warnOfHiddenCalls(writer, departures.rewindTo, seq + 1);
  const entries = units.map(({ unit, messages }) => ({
    unit,
    of: messages.map((each) => changes.stored.get(each)?.seq ?? 0),
  }));
  return { request, seq, entries, events, rewound: departures.rewindTo !== undefined };
}

function seqsOf(turns: readonly KnownTurn[]): number[] | undefined {
  return turns.length > 0 ? turns.map(({ seq }) => seq) : undefined;
}

function draftOf(event: NewEvent<EventType>): Draft {
  return prepareEvent(event, "messages");
}

/** Whether it would only say again what the last `history.sent` did. */
function isRepeat({ from, pieces, resumed }: Payload<"history.sent">, state: Fingerprints): boolean {
  const whole = state.pieces.length > 0 ? [[0, state.pieces.length]] : [];
  return from === state.from && !resumed && pieces.length <= 1 && JSON.stringify(pieces) === JSON.stringify(whole);
}

/** Reverts the checkpoints that summarise a message which the caller has changed, and tells whether there were any. */
async function revertVoided(
  writer: SessionWriter,
  { checkpoint }: View,
  touched: Changes["touched"],
): Promise<boolean> {
  const covered = touched.filter(({ place }) => place <= (checkpoint?.throughSeq ?? 0));
  if (!checkpoint || covered.length === 0) return false;
  const isLasting = (seq: number): boolean =>
    checkpoint.kept.some((item) => item.seq === seq && item.kind === "system");
  const reverts = await checkpointReverts(
    writer,
    ({ throughSeq, keep = [], pinned = [] }) =>
      covered.some(
        ({ seq, place, reworded }) =>
          place <= throughSeq && !((reworded || isLasting(seq)) && (keep.includes(seq) || pinned.includes(seq))),
      ),
    "The caller has changed a message that it stands for.",
  );
  if (reverts.length > 0) await writer.record(reverts);
  return reverts.length > 0;
}

async function clientCheckpoint(
  { log }: SessionWriter,
  dropped: readonly KnownTurn[],
  summarySeq: number,
): Promise<NewEvent> {
  const throughSeq = dropped.reduce((last, { seq }) => Math.max(last, seq), 1);
  const fromSeq = dropped.reduce((first, { seq }) => Math.min(first, seq), throughSeq);
  const sourceHash = (await log.hashAt(throughSeq)) ?? "";
  const payload = {
    fromSeq,
    throughSeq,
    sourceHash,
    reason: "manual",
    method: "client",
    summary: "",
    summarySeq,
  } as const;
  return { type: "context.compacted", payload, actor: CALLER };
}

function piecesOf(
  request: SentRequest,
  units: readonly SentUnit[],
  stored: ReadonlyMap<object, Stored>,
  view: View,
): NewPiece[] {
  const configured = (seq: number | undefined): number[] => (seq ? [seq] : []);
  return [
    ...request.fields.map((each) => ({
      ...each,
      of: [],
      sources: configured(each.field === "tools" ? view.toolsSeq : view.systemSeq),
    })),
    ...units.map(({ text, fingerprint, messages }, at): NewPiece => {
      if (at < request.leading) return { text, fingerprint, of: [], sources: configured(view.systemSeq) };
      const held = messages.flatMap((message) => stored.get(message) ?? []);
      const isRevised = held.some(({ seq, source }) => seq !== source);
      return {
        text,
        fingerprint,
        of: held.map(({ seq }) => seq),
        sources: isRevised ? held.map(({ source }) => source) : undefined,
      };
    }),
  ];
}

/** Appends in as few batches as hold them, with no other event in between. */
async function appendAll(writer: SessionWriter, drafts: readonly Draft[], after: number): Promise<void> {
  for (let from = 0, to = 0; from < drafts.length; from = to) {
    let bytes = 0;
    for (const draft of drafts.slice(from, from + LIMITS.batchEvents)) {
      bytes += draft.bytes;
      if (bytes <= LIMITS.batchBytes) to++;
    }
    await writer.append(drafts.slice(from, to), { expectedSeq: after + from });
  }
}
