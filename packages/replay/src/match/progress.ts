import { type Piece, RunledgerError } from "@runledger/events";
import { piecesAfter } from "@runledger/projections";
import { differs, nameOf, strays } from "../divergence.ts";
import type { Exchange, RecordedThread } from "../recording/exchange.ts";
import { isInsideTools, type Recording } from "../recording/recording.ts";
import { type Difference, differencesOf, distanceOf } from "./compare.ts";
import type { Ignored } from "./ignore.ts";
import type { Request } from "./request.ts";

/** A request of the run, which can be set beside a recorded one of its own kind. */
export interface Asked {
  couldBe(exchange: Exchange, pieces: readonly Piece[]): boolean;
  beside(exchange: Exchange, pieces: readonly Piece[]): Promise<[expected: Request, got: Request] | undefined>;
}

interface Candidate {
  exchange: Exchange;
  pieces: readonly Piece[];
}

/** Requests that were made at once in one thread may come in another order, up to this many. */
const LOOKAHEAD = 64;

/** The requests of one thread that the run has yet to make. */
class Cursor {
  readonly thread: RecordedThread;
  /** The latest of those that it has made. */
  last: Candidate | undefined;
  readonly #waiting: Candidate[] = [];
  #pieces: readonly Piece[] = [];
  #next = 0;

  constructor(thread: RecordedThread) {
    this.thread = thread;
  }

  get waiting(): readonly Candidate[] {
    while (this.#waiting.filter(({ exchange }) => !exchange.isOptional).length < LOOKAHEAD) {
      const exchange = this.thread.exchanges[this.#next];
      if (!exchange) break;
      this.#next++;
      for (const sent of exchange.sent) this.#pieces = piecesAfter(this.#pieces, sent, (piece) => piece);
      this.#waiting.push({ exchange, pieces: this.#pieces });
    }
    return this.#waiting;
  }

  /** Those that may come next. Where the ledger holds the history, a request means something only in its turn. */
  get candidates(): readonly Candidate[] {
    const { waiting } = this;
    const next = waiting.find(({ exchange }) => !exchange.isOptional)?.exchange.seq ?? Infinity;
    const isInTurn = ({ seq }: Exchange): boolean => seq <= next && seq > (this.last?.exchange.seq ?? 0);
    return waiting.filter(({ exchange }) => !needsTurn(exchange) || isInTurn(exchange));
  }

  take(candidate: Candidate): void {
    this.#waiting.splice(this.#waiting.indexOf(candidate), 1);
    if (candidate.exchange.seq > (this.last?.exchange.seq ?? 0)) this.last = candidate;
  }
}

function needsTurn({ kind, request }: Exchange): boolean {
  return kind === "callModel" || request?.caller?.supplied === true;
}

function isErased({ thread, seq }: Exchange): boolean {
  return (thread.erasedSeq ?? Infinity) <= seq;
}

export function erasedError(exchange: Exchange, seq = exchange.thread.erasedSeq): RunledgerError {
  return new RunledgerError(
    "erased",
    `The replay cannot go on with ${nameOf(exchange)}: the event at seq ${seq} was erased.`,
  );
}

/** How far a run has come in its recording. */
export class Progress {
  readonly #recording: Recording;
  readonly #ignored: Ignored;
  readonly #cursors: Map<RecordedThread, Cursor>;
  /** What has been answered under each request id. */
  readonly #byId = new Map<string, Candidate[]>();

  constructor(recording: Recording, ignored: Ignored) {
    this.#recording = recording;
    this.#ignored = ignored;
    this.#cursors = new Map(recording.threads.map((thread) => [thread, new Cursor(thread)]));
  }

  /** The latest exchange that the run has had in a thread. */
  lastIn(thread: RecordedThread): Exchange | undefined {
    return this.#cursors.get(thread)?.last?.exchange;
  }

  /** The recorded exchange that a request is, which it then has had. `thread` and `requestId` are the caller's own. */
  async take(
    asked: Asked,
    { thread, requestId }: { thread?: string; requestId?: string },
  ): Promise<Exchange | undefined> {
    const matches = async (candidate: Candidate | undefined): Promise<boolean> => {
      if (!candidate || isErased(candidate.exchange) || !asked.couldBe(candidate.exchange, candidate.pieces))
        return false;
      const pair = await asked.beside(candidate.exchange, candidate.pieces);
      return pair !== undefined && differencesOf(...pair, this.#ignored).next().done === true;
    };
    const repeats = requestId === undefined ? [] : (this.#byId.get(requestId) ?? []);
    for (const repeat of repeats) if (await matches(repeat)) return repeat.exchange;
    for (const candidate of this.#candidates(thread)) {
      const cursor = this.#cursors.get(candidate.exchange.thread);
      if (!cursor || !(await matches(candidate))) continue;
      const { last } = cursor;
      cursor.take(candidate);
      // The recording lost this request and made it again, and the run has had the answer to that already.
      if (candidate.exchange.isOptional && cursor.last === last && (await matches(last))) return last?.exchange;
      if (requestId !== undefined && candidate.exchange.failureSeq === undefined)
        this.#byId.set(requestId, [...repeats, candidate]);
      return candidate.exchange;
    }
    return undefined;
  }

  /** Why a request is none of the recorded ones, told by the one that it comes closest to. */
  async explain(asked: Asked, thread?: string): Promise<RunledgerError> {
    const ended = [...this.#cursors.values()].filter(({ waiting }) =>
      waiting.every(({ exchange }) => exchange.isOptional),
    );
    const candidates = this.#candidates(thread);
    const erased = candidates.find(({ exchange }) => isErased(exchange))?.exchange;
    if (erased && erased === this.missing.find((each) => each.thread === erased.thread)) return erasedError(erased);
    let closest: { exchange: Exchange; differences: Difference[]; distance: number; isPast: boolean } | undefined;
    for (const candidate of [...candidates, ...ended.flatMap(({ last }) => last ?? [])]) {
      const { exchange, pieces } = candidate;
      const pair = isErased(exchange) ? undefined : await asked.beside(exchange, pieces);
      if (!pair) continue;
      const isPast = !candidates.includes(candidate);
      // A request that goes on from a conversation's end has more messages, and is as near as one whole change.
      const differences = [...differencesOf(...pair, this.#ignored)].filter(
        ({ expected }) => !isPast || expected !== undefined,
      );
      const distance = distanceOf(differences, pair[1]) + (isPast ? 1 : 0);
      if (distance < (closest?.distance ?? Infinity)) closest = { exchange, differences, distance, isPast };
    }
    const [first, ...others] = closest?.differences ?? [];
    if (closest && !closest.isPast && first) return differs(closest.exchange, first, others);
    if (closest)
      return strays(
        closest.exchange,
        `made another request after ${nameOf(closest.exchange)}, where that conversation ends`,
      );
    const { earliest } = this.#recording;
    const way =
      earliest.kind === "callModel" ? "callModel, or an adapter of release 0.1.0" : "an adapter or the gateway";
    return strays(earliest, `is not of the kind that made ${nameOf(earliest)}. That came through ${way}`);
  }

  /** The next requests that the run has yet to make, the earliest first. */
  get missing(): Exchange[] {
    return [...this.#cursors.values()]
      .filter(({ thread, last }) => last || thread === this.#recording.main || !isInsideTools(thread, this.#recording))
      .flatMap(({ waiting }) => waiting.map(({ exchange }) => exchange).filter(({ isOptional }) => !isOptional))
      .sort((a, b) => a.time - b.time);
  }

  #candidates(named: string | undefined): Candidate[] {
    const rank = ({ exchange }: Candidate): number =>
      (exchange.isOptional ? 2 : 0) + (exchange.thread.name === named ? 0 : 1);
    return [...this.#cursors.values()]
      .flatMap(({ candidates }) => candidates)
      .sort((a, b) => rank(a) - rank(b) || a.exchange.time - b.exchange.time);
  }
}
