import type { Piece, RunledgerError } from "@runledger/events";
import type { CallNames } from "@runledger/requests";
import { differs, erasedError, nameOf, strays } from "../divergence.ts";
import type { Exchange, RecordedThread } from "../recording/exchange.ts";
import type { Recording } from "../recording/recording.ts";
import { differencesOf, distanceOf } from "./compare.ts";
import { type Candidate, Cursor } from "./cursor.ts";
import type { Ignored } from "./ignore.ts";
import type { Request } from "./request.ts";

/** A request of the run, which can be set beside a recorded one of its own kind. */
export interface Asked {
  couldBe(exchange: Exchange, pieces: readonly Piece[]): boolean;
  beside(exchange: Exchange, pieces: readonly Piece[]): Promise<[expected: Request, got: Request] | undefined>;
}

/** The recorded exchange that a request is. `take` notes that the run has had it. */
export interface Match {
  exchange: Exchange;
  take(): void;
}

/** Why a request is none of the recorded ones. `exchange` is the one that it should have been, if there is one. */
export interface Mismatch {
  error: RunledgerError;
  exchange?: Exchange;
}

/** What is added to a distance, in which a message that is changed throughout counts 1. */
const FURTHER = { outOfTurn: 0.5, erased: 0.9, pastTheEnd: 1 };

export function isErased({ thread, seq }: Exchange): boolean {
  return (thread.erasedSeq ?? Infinity) <= seq;
}

/** How far a run has come in its recording. */
export class Progress {
  readonly #recording: Recording;
  readonly #ignored: Ignored;
  readonly #cursors = new Map<RecordedThread, Cursor>();
  /** What has been answered under each request id. */
  readonly #byId = new Map<string, Candidate[]>();

  constructor(recording: Recording, ignored: Ignored) {
    this.#recording = recording;
    this.#ignored = ignored;
  }

  in(thread: RecordedThread): Cursor {
    const cursor = this.#cursors.get(thread) ?? new Cursor(thread);
    this.#cursors.set(thread, cursor);
    return cursor;
  }

  /** The earliest request that the run must still make. */
  get missing(): Exchange | undefined {
    const next = this.#all.flatMap((cursor) => cursor.next ?? []);
    return next.filter(({ isLive }) => !isLive).sort((a, b) => a.time - b.time)[0];
  }

  async find(asked: Asked, { thread, requestId }: CallNames): Promise<Match | undefined> {
    const matches = async ({ exchange, pieces }: Candidate): Promise<boolean> => {
      const pair = !isErased(exchange) && asked.couldBe(exchange, pieces) && (await asked.beside(exchange, pieces));
      return pair ? differencesOf(...pair, this.#ignored).next().done === true : false;
    };
    const repeats = requestId === undefined ? [] : (this.#byId.get(requestId) ?? []);
    for (const candidate of [
      ...repeats,
      ...this.#candidates(thread),
      ...this.#all.flatMap(({ resumable }) => resumable),
    ]) {
      const { exchange } = candidate;
      const cursor = this.in(exchange.thread);
      if (!(await matches(candidate)) || cursor.isEarly(candidate)) continue;
      const take = (): void => {
        cursor.take(candidate);
        if (requestId !== undefined && exchange.failureSeq === undefined)
          this.#byId.set(requestId, [...new Set([...repeats, candidate])]);
      };
      // The recording lost this request and made it again, and the run has had the answer to that already.
      const { last } = cursor;
      const isLost =
        exchange.answerSeq === undefined && last && last.exchange.seq > exchange.seq && (await matches(last));
      return { exchange: isLost ? last.exchange : exchange, take };
    }
    return undefined;
  }

  /** Tells a request that matches none by the one that it is nearest to. */
  async explain(asked: Asked, { thread }: CallNames): Promise<Mismatch> {
    const found: (Mismatch & { distance: number })[] = [];
    for (const candidate of this.#candidates(thread)) {
      const { exchange, pieces } = candidate;
      const isNext = exchange.seq <= (this.in(exchange.thread).next?.seq ?? Infinity);
      if (isErased(exchange) && isNext)
        found.push({ exchange, error: erasedError(exchange), distance: FURTHER.erased });
      const pair = isErased(exchange) ? undefined : await asked.beside(exchange, pieces);
      if (!pair) continue;
      const differences = [...differencesOf(...pair, this.#ignored)];
      const [first, ...others] = differences;
      const error = first
        ? differs(exchange, first, others)
        : strays(exchange, `made ${nameOf(exchange)} before an answer that it holds`);
      found.push({ exchange, error, distance: distanceOf(differences, pair[1]) + (isNext ? 0 : FURTHER.outOfTurn) });
    }
    for (const { exchange, pieces } of this.#all.flatMap(({ next, last }) => (!next && last) || [])) {
      const pair = await asked.beside(exchange, pieces);
      if (!pair) continue;
      // A request that goes on from there has more messages, which is no sign of another conversation.
      const changes = [...differencesOf(...pair, this.#ignored)].filter(({ expected }) => expected !== undefined);
      const error = strays(exchange, `made another request after ${nameOf(exchange)}, where that conversation ends`);
      found.push({ error, distance: distanceOf(changes, pair[1]) + FURTHER.pastTheEnd });
    }
    const { earliest } = this.#recording;
    const way =
      earliest.kind === "callModel" ? "callModel, or an adapter of release 0.1.0" : "an adapter or the gateway";
    const [nearest] = found.sort((a, b) => a.distance - b.distance);
    return (
      nearest ?? {
        exchange: earliest,
        error: strays(earliest, `is not of the kind that made ${nameOf(earliest)}. That came through ${way}`),
      }
    );
  }

  get #all(): Cursor[] {
    return this.#recording.threads.map((thread) => this.in(thread));
  }

  #candidates(named: string | undefined): Candidate[] {
    const rank = ({ exchange }: Candidate): number =>
      (exchange.isOptional ? 2 : 0) + (exchange.thread.name === named ? 0 : 1);
    return this.#all
      .flatMap(({ candidates }) => candidates)
      .sort((a, b) => rank(a) - rank(b) || a.exchange.time - b.exchange.time);
  }
}
