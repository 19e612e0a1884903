import type { Piece } from "@runledger/events";
import { piecesAfter } from "@runledger/projections";
import type { Exchange, RecordedThread } from "../recording/exchange.ts";

export interface Candidate {
  exchange: Exchange;
  pieces: readonly Piece[];
}

/** Requests that were made at once in one thread may come in another order, up to this many. */
const LOOKAHEAD = 64;

/** How far a run has come in one thread. */
export class Cursor {
  readonly thread: RecordedThread;
  /** The latest request that the run has made, and the latest that had an answer. */
  last: Candidate | undefined;
  lastAnswered: Exchange | undefined;
  /** The steps of the turn under way. */
  #turn: Candidate[] = [];
  readonly #waiting: Candidate[] = [];
  #pieces: readonly Piece[] = [];
  #next = 0;

  constructor(thread: RecordedThread) {
    this.thread = thread;
  }

  get #ahead(): readonly Candidate[] {
    let count = this.#waiting.filter(({ exchange }) => !exchange.isOptional).length;
    for (
      let exchange = this.thread.exchanges[this.#next];
      exchange && count < LOOKAHEAD;
      exchange = this.thread.exchanges[++this.#next]
    ) {
      for (const sent of exchange.sent) this.#pieces = piecesAfter(this.#pieces, sent, (piece) => piece);
      this.#waiting.push({ exchange, pieces: this.#pieces });
      if (!exchange.isOptional) count++;
    }
    return this.#waiting;
  }

  /** The next request that the run must make. */
  get next(): Exchange | undefined {
    return this.#ahead.find(({ exchange }) => !exchange.isOptional)?.exchange;
  }

  /** Those that may come next. Where the ledger holds the history, a request means something only in its turn. */
  get candidates(): readonly Candidate[] {
    const [after, through] = [this.last?.exchange.seq ?? 0, this.next?.seq ?? Infinity];
    const needsTurn = ({ kind, request }: Exchange): boolean =>
      kind === "callModel" || request?.caller?.supplied === true;
    return this.#ahead.filter(
      ({ exchange }) => !needsTurn(exchange) || (after < exchange.seq && exchange.seq <= through),
    );
  }

  /** A caller that starts its turn again after a failure got these steps back from the ledger, with no new request. */
  get resumable(): readonly Candidate[] {
    return this.last?.exchange.failureSeq === undefined ? [] : this.#turn;
  }

  /** Whether a request repeats an answer that the run has yet to get. */
  isEarly({ pieces }: Candidate): boolean {
    const unanswered = new Set(this.#ahead.map(({ exchange }) => !exchange.isOptional && exchange.answerSeq));
    return pieces.some(({ of }) => of.some((seq) => unanswered.has(seq)));
  }

  take(candidate: Candidate): void {
    const { exchange } = candidate;
    const at = this.#waiting.indexOf(candidate);
    if (at === -1) return;
    this.#waiting.splice(at, 1);
    if (exchange.seq < (this.last?.exchange.seq ?? 0)) return;
    this.last = candidate;
    if (exchange.answerSeq === undefined) return;
    this.lastAnswered = exchange;
    if (exchange.failureSeq !== undefined || exchange.kind !== "fitted") return;
    if (exchange.calls.length > 0) this.#turn.push(candidate);
    else this.#turn = [];
  }
}
