import { quote, RunledgerError } from "@runledger/events";
import { type CustomProjector, customRow, customRows, type RowQuery } from "@runledger/projections";
import type { Journal } from "./journal/journal.ts";
import { checkedInUse, checkOptions, type Rules } from "./options.ts";

/** What an application's projector makes of one session. */
export interface Projection<State, Row> {
  /** A copy of the state after the session's last event. */
  state(): Promise<State>;
  /** The value that was last put under this key. */
  get(key: string): Promise<Row | undefined>;
  /** A page of the rows. It is the last if it is shorter than the limit. */
  rows(query?: RowQuery): Promise<{ key: string; value: Row }[]>;
}

const QUERY: Rules<RowQuery> = { prefix: checkedInUse, after: checkedInUse, limit: checkedInUse };

export function projectionOf<State extends object, Row>(
  { engine, log }: Journal,
  projector: CustomProjector<State, Row>,
): Projection<State, Row> {
  const worker = engine.custom.get(projector?.name);
  if (!worker || worker.id.version !== projector.version) {
    throw new RunledgerError(
      "invalid_input",
      `This ledger has no projector ${quote(String(projector?.name))} of that version. Give it to openLedger in \`projectors\`.`,
    );
  }
  return {
    // The name and version show that the state is this projector's.
    state: () => engine.read(worker, log, (state) => structuredClone(state) as State),
    get: (key) => worker.of(log).query((rows) => customRow<Row>(rows, key)),
    async rows(query = {}) {
      checkOptions("projection.rows", query, QUERY);
      return worker.of(log).query((rows) => customRows<Row>(rows, query));
    },
  };
}
