// When a turn is asked again, what ran in the abandoned attempt does not run a second time.

import { eventAt, idempotencyKeyOf, type SessionWriter } from "@runledger/engine";
import {
  type CallPart,
  type CallRef,
  callsOf,
  type NewEvent,
  type Outcome,
  type RuntimeEvent,
} from "@runledger/events";
import { eventsIn, type SessionLog } from "@runledger/ledger";
import { inputFingerprint, isSameCall, type Transcript, type UnsettledCall } from "@runledger/projections";
import { Attempts } from "./attempts.ts";
import type { ToolOptions } from "./options.ts";
import { finished, MAY_HAVE_RUN, type NamedCall } from "./outcome.ts";

/** The call that has run in an abandoned attempt. Unless the tool is repeatable, `reuse` records its outcome again. */
export interface Earlier {
  call: CallRef;
  reuse?: NewEvent;
}

/** What the ledger knows of one call. */
interface KnownCall {
  call: CallRef;
  /** The seqs of its answer and of its latest event. */
  seq: number;
  lastSeq: number;
  /** Absent once they are erased. There are several inputs if a framework changed it after the start. */
  name?: string;
  inputs?: string[];
  redacted?: boolean;
  started?: boolean;
  ending?: { seq: number; outcome: Outcome };
  /** The earlier call whose outcome or key it got. */
  standsFor?: CallRef;
}

/** The calls from one seq on, by idempotency key. It holds no text. */
interface Calls {
  from: number;
  readTo: number;
  made: Map<string, KnownCall>;
}

const UNKNOWN = `The same call was made in an earlier attempt at this turn, and its outcome is unknown. ${MAY_HAVE_RUN}`;
const UNCLEAR = `A call that may be the same was made in an earlier attempt at this turn, so its outcome is unknown. ${MAY_HAVE_RUN}`;

/** Cached, because every call of a turn needs this, and reading the turn again for each would take quadratic time. */
const folds = new WeakMap<SessionLog, { attempts: Attempts; calls?: Calls }>();

/**
 * The earlier run, in an abandoned attempt at this turn, that an open call repeats. `part` has the input that its tool
 * would get.
 */
export async function earlierRun(
  writer: SessionWriter,
  transcript: Transcript,
  open: UnsettledCall,
  part: CallPart,
  dispatch: NamedCall & ToolOptions,
): Promise<Earlier | undefined> {
  if (dispatch.rerun || open.startedSeq !== undefined) return undefined;
  const lost = await erasedAndResumed(writer, transcript);
  if (!transcript.retries && lost.length === 0) return undefined;
  const { redactor } = writer;
  const { abandoned, standing, made } = await callsOfTurn(writer.log, transcript, open, lost);
  const inputs = [part.arguments.trim(), redactor.arguments(part)].map(inputFingerprint);
  const isSame = (each: KnownCall): boolean =>
    each.name === part.name && each.inputs?.some((input) => inputs.includes(input)) === true;
  const isUnclear = (each: KnownCall): boolean =>
    (each.name ?? part.name) === part.name && (!each.inputs || (each.redacted === true && !redactor.isActive));
  // An earlier run is reused once. If its input was erased, it could match any call, so it is reused once for each
  // input.
  const written = made.get(idempotencyKeyOf(open));
  const isTwin = (each: KnownCall): boolean => each.name === written?.name && each.inputs?.[0] === written?.inputs?.[0];
  const isTaken = (run: KnownCall): boolean =>
    standing.some((each) => isSameCall(run.call, each.standsFor ?? null) && (!isUnclear(run) || isTwin(each)));
  const runOf = (each: KnownCall): KnownCall => (each.standsFor && made.get(idempotencyKeyOf(each.standsFor))) || each;
  const firstOf = (calls: KnownCall[]): KnownCall | undefined =>
    calls.map(runOf).find((run) => hasRun(run) && !isTaken(run));

  const run = firstOf(abandoned.filter(isSame)) ?? firstOf(abandoned.filter(isUnclear));
  if (!run) return undefined;
  const isSure = isSame(run) || !isUnclear(run);
  if (dispatch.repeatable) return isSure ? { call: run.call } : undefined;
  const { payload } = isSure ? await outcomeOf(writer, run, dispatch) : finished(dispatch, "unknown", UNCLEAR);
  return { call: run.call, reuse: { type: "tool.finished", payload: { ...payload, reused: run.call } } };
}

/** The erased steps of a turn that was sent again before it ended. The model cannot see what they did. */
async function erasedAndResumed(writer: SessionWriter, { view }: Transcript): Promise<number[]> {
  if (!view.items.some(({ kind, erased }) => kind === "step" && erased)) return [];
  const { turns } = (await writer.fingerprints()).state;
  return turns.filter(({ resumed, recorded }) => resumed && recorded.fingerprint === undefined).map(({ seq }) => seq);
}

function hasRun({ started, ending }: KnownCall): boolean {
  return started ? ending?.outcome !== "not-run" : ending?.outcome === "ok";
}

/** The other calls of an open call's turn. Those that were abandoned come with the latest attempt's first. */
async function callsOfTurn(
  log: SessionLog,
  { retries, at }: Transcript,
  open: UnsettledCall,
  lost: readonly number[],
): Promise<{ abandoned: KnownCall[]; standing: KnownCall[]; made: Calls["made"] }> {
  const withUnfitted = retries === "unfitted";
  const known = folds.get(log);
  // A read that fails halfway must leave nothing behind.
  folds.delete(log);
  const last = known?.attempts.withUnfitted === withUnfitted ? known.attempts : new Attempts(withUnfitted);
  const attempts = await last.readTo(log, at.seq);
  const ofTurn = attempts.atTurnOf(open.seq, lost);
  const from = ofTurn[0]?.from ?? at.seq + 1;
  const isKept = attempts === known?.attempts && known.calls?.from === from;
  const calls = (isKept && known.calls) || { from, readTo: from - 1, made: new Map<string, KnownCall>() };
  await readCalls(log, calls, at.seq);
  folds.set(log, { attempts, calls });

  const ranks = new Map(ofTurn.map((attempt, rank) => [attempt, rank]));
  const others = [...calls.made.values()]
    .map((each) => ({ each, rank: ranks.get(attempts.at(each.seq) ?? { from: 0 }) ?? -1 }))
    .filter(({ each, rank }) => rank !== -1 && !isSameCall(each.call, open))
    .sort((a, b) => b.rank - a.rank)
    .map(({ each }) => each);
  const isAbandoned = ({ seq, lastSeq }: KnownCall): boolean =>
    lost.includes(seq) || attempts.isAbandoned(seq) || attempts.isAbandoned(lastSeq);
  return {
    abandoned: others.filter(isAbandoned),
    standing: others.filter((each) => !isAbandoned(each)),
    made: calls.made,
  };
}

async function readCalls(log: SessionLog, calls: Calls, to: number): Promise<void> {
  if (calls.readTo >= to) return;
  const types = ["model.responded", "tool.started", "tool.finished"] as const;
  for await (const event of eventsIn(log, { from: calls.readTo + 1, to, types })) {
    if (!event.imported) track(calls.made, event);
  }
  calls.readTo = to;
}

function track(made: Calls["made"], { id: eventId, seq, erased, type, payload }: RuntimeEvent): void {
  if (type === "model.responded") {
    for (const [index, { name, arguments: written, redacted }] of callsOf(payload.content).entries()) {
      const call = { eventId, index };
      const said = erased ? {} : { name, inputs: [inputFingerprint(written.trim())], redacted };
      made.set(idempotencyKeyOf(call), { call, seq, lastSeq: seq, ...said });
    }
  }
  if (type !== "tool.started" && type !== "tool.finished") return;
  const call = payload.call && made.get(idempotencyKeyOf(payload.call));
  if (!call) return;
  call.lastSeq = seq;
  if (type === "tool.finished") {
    call.name ??= payload.name;
    call.ending = { seq, outcome: payload.outcome };
    call.standsFor ??= payload.reused;
    return;
  }
  if (payload.input !== undefined)
    call.inputs = [...((call.started && call.inputs) || []), inputFingerprint(payload.input)];
  // An erased start may have held another input.
  else if (erased) call.inputs = undefined;
  Object.assign(call, { name: payload.name ?? call.name, started: true, standsFor: payload.repeats ?? call.standsFor });
}

async function outcomeOf(
  writer: SessionWriter,
  { ending }: KnownCall,
  named: NamedCall,
): Promise<NewEvent<"tool.finished">> {
  const event = ending && ending.outcome !== "unknown" ? await eventAt(writer.log, ending.seq) : undefined;
  if (event?.type !== "tool.finished") return finished(named, "unknown", UNKNOWN);
  const { outcome, content, native, settled, json, errorName } = event.payload;
  return finished({ ...named, settled, errorName }, outcome, await writer.withMedia(content, event.seq), native, json);
}
