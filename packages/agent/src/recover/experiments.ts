// Recovery from a refusal whose cause is not certain: the likely causes are tried in turn.

import { isDeepStrictEqual } from "node:util";
import { readOffer } from "@runledger/context";
import { eventAt, type SessionReader } from "@runledger/engine";
import type { Payload, Repair } from "@runledger/events";
import { type Blame, type Failure, outputCapOf, withOutputCap } from "@runledger/formats";
import { modelRecord } from "@runledger/projections";
import type { Prepared } from "../fit/context.ts";
import type { Experiment } from "../fit/trial.ts";
import type { Diagnosis } from "./diagnose.ts";
import { isAboutSize } from "./failures.ts";
import { type Candidate, mediaExperiments } from "./suspect-media.ts";

/** A refused request, and what could be made of the refusal. */
export interface Refused {
  prepared: Prepared;
  failure: Failure;
  diagnosis: Diagnosis;
  blame: Blame;
}

/** The repairs that would change a caller's latest request, and could answer a refusal in these words. */
export type RepairsFor = (message: string) => Repair[];

type Accepted = Payload<"model.requested"> & { seq: number };

/** Size is suspected only from here on, since common windows start at 4,096 tokens. Less will do if the error mentions size. */
const MIN_SUSPECT_TOKENS = { unknown: 3500, size: 2048 };
const MIN_SUSPECT_CAP = 4096;
const MAX_TRIED_CAP = 8192;
const MIN_TRIED_CAP = 1024;

/** The experiments of one call. */
export class Experiments {
  /** What the caller gets if none succeeds. */
  readonly error: unknown;
  readonly refused: string[] = [];
  current: Experiment | undefined;
  readonly #reader: SessionReader;
  readonly #repairsFor: RepairsFor | undefined;
  #queue: Candidate[] = [];
  /** The refusals that have been met, without their numbers and ids. */
  readonly #wordings = new Set<string>();

  constructor(reader: SessionReader, error: unknown, repairsFor: RepairsFor | undefined) {
    this.#reader = reader;
    this.error = error;
    this.#repairsFor = repairsFor;
  }

  /** Takes note of the refusal that starts the experiments, or of the current one's. */
  async note(refused: Refused): Promise<void> {
    const { prepared, failure, diagnosis } = refused;
    const { current } = this;
    this.refused.push(prepared.sent.hash);
    const wording = failure.message.replace(/\S*\d\S*/g, "");
    const isNew = !this.#wordings.has(wording);
    this.#wordings.add(wording);
    let next: Candidate[] = [];
    if (current && diagnosis.limit && isAboutSize(diagnosis)) next = [named(refused)];
    // A different error means that this experiment fixed one cause. Its change is kept while the next is looked for.
    else if (isNew) next = await this.#candidates(refused);
    else if (current?.shrink) next = smaller(refused);
    this.#queue.unshift(...next.map((each) => (current ? joined(current, each) : each)));
  }

  /** Moves on to the next experiment, with `left` requests to spend. If there is none, it throws the first error. */
  next(left: number): void {
    const needed = this.#queue.filter(({ spare }) => !spare).length;
    while (needed >= left && this.#queue[0]?.spare) this.#queue.shift();
    this.current = left > 0 ? this.#queue.shift() : undefined;
    if (!this.current) throw this.error;
  }

  async #candidates(refused: Refused): Promise<Candidate[]> {
    const { prepared, failure, blame } = refused;
    const accepted = await this.#accepted(prepared);
    const size = shrunk(refused, accepted);
    if (failure.kind === "empty") return size;
    const repairs = this.#repairs(refused);
    const cap = lowerCap(prepared, accepted);
    if (blame === "parameter") return repairs;
    if (blame === "output-cap") return [...repairs, ...cap];
    const media = await mediaExperiments(this.#reader, prepared.plan.view, failure, accepted?.seq ?? 0);
    if (failure.kind === "media") return [...media, ...repairs];
    if (failure.kind === "bytes") return [...repairs, ...media];
    // Size is tried before media. Dropping media also shrinks the request, and would mask the overflow until the next
    // turn.
    if (blame === "size") return [...repairs, ...cap, ...size, ...media];
    const all = [...repairs, ...media, ...cap, ...size];
    // If the parameters have changed since the last accepted request, they are the likely cause, so long shots are
    // skipped.
    return accepted && !hasSameParams(prepared, accepted) ? all.filter(({ spare }) => !spare) : all;
  }

  /** The repairs to try. Each candidate includes the repairs of the candidates before it. */
  #repairs({ prepared: { plan }, failure: { message } }: Refused): Candidate[] {
    const upTo = (repairs: Repair[]): Repair[][] => repairs.map((_, at) => repairs.slice(0, at + 1));
    if (this.#repairsFor) return upTo(this.#repairsFor(message)).map((repairs) => ({ cause: "repair", repairs }));
    // A request of our own is valid as it is. Only what we add to it can be left out.
    const { view, target } = plan;
    const own: Repair[] = [];
    if (target.capabilities.placeCacheMarkers && namesCacheMarkers(message)) own.push("markers");
    if (!view.config.tools?.length && readOffer(view, target).config.readTool !== false) own.push("read");
    return upTo(own).map((repairs) => ({ cause: "repair", limit: { repairs } }));
  }

  async #accepted({ plan }: Prepared): Promise<Accepted | undefined> {
    const { log } = this.#reader;
    const { acceptedSeq: seq } = modelRecord(plan.requests, plan.target.origin);
    const event = await eventAt(log, seq);
    return event?.type === "model.requested" ? { ...event.payload, seq: event.seq } : undefined;
  }
}

export function namesCacheMarkers(message: string): boolean {
  return /cache.?control/i.test(message);
}

function joined(first: Experiment, second: Candidate): Candidate {
  const both = <T>(a: T[] | undefined, b: T[] | undefined): T[] | undefined =>
    a && b ? [...new Set([...a, ...b])] : (a ?? b);
  const limit = (first.limit ?? second.limit) && {
    ...first.limit,
    ...second.limit,
    repairs: both(first.limit?.repairs, second.limit?.repairs),
    mediaKinds: both(first.limit?.mediaKinds, second.limit?.mediaKinds),
  };
  return {
    ...second,
    repairs: both(first.repairs, second.repairs),
    media: both(first.media, second.media),
    shrink: second.shrink ?? first.shrink,
    limit,
  };
}

function hasSameParams({ plan: { target } }: Prepared, { dialect, params }: Accepted): boolean {
  const [now, then] = [target.params, params].map((each) =>
    JSON.parse(JSON.stringify(withOutputCap(dialect, each, 1))),
  );
  return isDeepStrictEqual(now, then);
}

/** The next experiment, when the current one was refused with an error that states a limit. */
function named({ prepared: { sent }, diagnosis: { kind, limit, fitTokens } }: Refused): Candidate {
  const shrinks = kind === "overflow" || kind === "over-allowance";
  const shrink = shrinks ? { kind, tokens: sent.tokens, bytes: sent.bytes, fitTokens } : undefined;
  return { cause: kind === "output-cap" ? kind : "size", limit, shrink };
}

function lowerCap({ plan: { target }, sent }: Prepared, accepted?: Accepted): Candidate[] {
  const cap = outputCapOf(target.dialect, target.params) ?? 0;
  if (cap < MIN_SUSPECT_CAP) return [];
  const acceptedCap = accepted && outputCapOf(accepted.dialect, accepted.params);
  if (!accepted || acceptedCap === undefined)
    return [{ cause: "output-cap", limit: { outputTokens: Math.min(MAX_TRIED_CAP, Math.floor(cap / 4)) } }];
  const totalTokens = accepted.tokens + acceptedCap;
  const room = totalTokens - sent.tokens;
  return room >= MIN_TRIED_CAP && room < cap ? [{ cause: "output-cap", limit: { totalTokens } }] : [];
}

function shrunk({ prepared: { sent }, blame }: Refused, accepted?: Accepted): Candidate[] {
  const { tokens, bytes } = sent;
  if (tokens < MIN_SUSPECT_TOKENS[blame === "size" ? blame : "unknown"]) return [];
  const most = Math.floor(tokens * 0.9);
  // The size of the last accepted request is a better target than the default, a quarter of this one.
  const fitTokens = accepted && accepted.tokens > tokens / 4 ? Math.min(accepted.tokens, most) : undefined;
  return [{ cause: "size", limit: { tokens: most }, shrink: { kind: "overflow", tokens, bytes, fitTokens } }];
}

/** What is left to try once a smaller context has been refused too. */
function smaller(refused: Refused): Candidate[] {
  const { plan, sent } = refused.prepared;
  const isMostlyCap = (outputCapOf(plan.target.dialect, plan.target.params) ?? 0) > sent.tokens;
  const next = [
    ...shrunk(refused),
    ...(isMostlyCap && refused.failure.kind !== "empty" ? lowerCap(refused.prepared) : []),
  ];
  return next.slice(0, 1).map((each) => ({ ...each, spare: true }));
}
