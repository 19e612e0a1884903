import { checkedInUse, checkOptions, type Projections } from "@runledger/engine";
import { quote, RunledgerError } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import { type CustomProjector, customRow, customRows, type RowQuery } from "@runledger/projections";
import * as z from "zod";

/** What an application's projector makes of one session. */
export interface Projection<State, Row> {
  /** A copy of the state after the session's last event. */
  state(): Promise<State>;
  /** The value that was last put under this key. */
  get(key: string): Promise<Row | undefined>;
  /** A page of the rows. It is the last if it is shorter than the limit. */
  rows(query?: RowQuery): Promise<{ key: string; value: Row }[]>;
}

const rowQuery = z.strictObject({ prefix: checkedInUse(), after: checkedInUse(), limit: checkedInUse() });

export function projectionOf<State extends object, Row>(
  projections: Projections,
  log: SessionLog,
  projector: CustomProjector<State, Row>,
): Projection<State, Row> {
  const worker = projections.custom.get(projector?.name);
  if (!worker || worker.id.version !== projector.version) {
    throw new RunledgerError(
      "invalid_input",
      `This ledger has no projector ${quote(String(projector?.name))} of that version. Give it to openLedger in \`projectors\`.`,
    );
  }
  return {
    // The name and version show that the state is this projector's.
    state: () => projections.read(worker, log, (state) => structuredClone(state) as State),
    get: (key) => worker.of(log).query((rows) => customRow<Row>(rows, key)),
    async rows(query = {}) {
      checkOptions("projection.rows", query, rowQuery);
      return worker.of(log).query((rows) => customRows<Row>(rows, query));
    },
  };
}
