// The requests of a session, by the fold that `usage` is made from, so that the two agree.
import { isUnreadable, type Reading } from "@runledger/conversation";
import { endedRequests, type OpenRequests, openRows } from "@runledger/indexing";
import type { SessionLog } from "@runledger/ledger";
import { type BillSettings, configureBill, type RequestRow } from "@runledger/projections";

export interface Request {
  /** The seq of its outcome, or else its own. */
  seq: number;
  /** Absent for an event that cannot be read, which may have been a request. */
  row?: RequestRow;
  bill: Bill;
}

/** The session that paid: this one, or one that it inherits from. Its last prices apply to all its requests. */
interface Bill {
  uid: string;
  prices?: string;
}

export class Requests {
  readonly #ended: Request[] = [];
  /** The settings from each seq on. */
  readonly #settings: { seq: number; settings: BillSettings }[];
  readonly #log: SessionLog;
  #open: OpenRequests = { pending: [] };
  #bill: Bill = { uid: "" };
  /** When each event happened, by seq. */
  readonly times: number[] = [0];

  /** `inherited` are the settings so far, for a fork that is read from its own first event. */
  constructor(log: SessionLog, inherited: BillSettings = {}) {
    this.#log = log;
    this.#settings = [{ seq: 0, settings: inherited }];
  }

  settingsAt(seq: number): BillSettings {
    return this.#settings.findLast((each) => each.seq <= seq)?.settings ?? {};
  }

  get all(): Request[] {
    return [...this.#ended, ...this.#placed(openRows(this.#open))];
  }

  add(reading: Reading): void {
    const { seq } = reading;
    const owner = this.#log.ownerOf(seq);
    if (owner !== this.#bill.uid) this.#startBill(owner, seq);
    if (isUnreadable(reading)) {
      this.times[seq] = this.times.at(-1) ?? 0;
      this.#ended.push({ seq, bill: this.#bill });
      return;
    }
    this.times[seq] = reading.sourceTime ?? reading.time;
    if (reading.type === "session.configured") {
      const settings = { ...this.settingsAt(seq) };
      configureBill(settings, reading.payload);
      this.#settings.push({ seq, settings });
      this.#bill.prices = JSON.stringify(settings.prices);
    }
    const rows = endedRequests(this.#open, reading, this.settingsAt(seq));
    // These give up the rows of earlier requests.
    const isOutcome = !reading.imported && reading.type !== "model.requested";
    this.#ended.push(...this.#placed(rows, isOutcome ? seq : undefined));
  }

  #placed(rows: readonly RequestRow[], seq?: number): Request[] {
    return rows.map((row) => ({ seq: seq ?? row.seq, row, bill: this.#bill }));
  }

  /** A fork does not inherit the outcome of a request that was under way, and so not its cost. */
  #startBill(uid: string, seq: number): void {
    this.#ended.push(...this.#placed(openRows({ ...this.#open, pending: [] })));
    this.#open = { pending: [] };
    this.#bill = { uid, prices: JSON.stringify(this.settingsAt(seq).prices) };
  }
}
