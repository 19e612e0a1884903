import { findNonJson, formatPath, messageOf, quote, RunledgerError, type RuntimeEvent } from "@runledger/events";
import { type Fold, type Projector, seqKey } from "./projector.ts";
import type { RowReader } from "./rows.ts";

/**
 * An application's own view of each session: a fold over its events, with a state and rows that are both JSON. It must
 * be pure, with no clock, randomness or I/O, because any process may run it over the same events again.
 *
 * It meets every type of event. An erasure replays it, with a stand-in for the payload of the `erased` event.
 */
export interface CustomProjector<State extends object = object, Row = unknown> {
  /** Lower-case letters, digits, `-`, `_` and `.`. */
  name: string;
  /** Raise it whenever `apply` changes its results. The new version is built beside the old. */
  version: number;
  /** The state before any event. It is stored whole, so what grows with the session belongs in rows. */
  initial(): State;
  /** Changes `state` in place. `put` sets the row with that key, which has up to 256 bytes. */
  apply(state: State, event: RuntimeEvent, rows: { put(key: string, value: Row): void }): void;
}

/** Which rows to list. They come in the order of their keys' UTF-8 bytes. */
export interface RowQuery {
  prefix?: string;
  /** The last key of the page before. */
  after?: string;
  /** The default is 1,000. */
  limit?: number;
}

export interface KeyedRow<Row> {
  key: string;
  value: Row;
}

/** The name under which workers queue the summaries that they prepare. */
export const SUMMARY_AHEAD = "summary-ahead";

export const BUILT_IN_PROJECTORS = ["transcript", "archive", "checkpoints", "fingerprints", "bill", "index"];
const RESERVED = [...BUILT_IN_PROJECTORS, SUMMARY_AHEAD];
const MAX_KEY_BYTES = 256;
const MAX_VERSION = 2 ** 31 - 1;

/** Checks an application's projectors, and gives them the form that the built-in ones have. */
export function adaptProjectors(projectors: readonly CustomProjector[]): Projector<object>[] {
  if (!Array.isArray(projectors)) throw invalid("`projectors` is an array of projectors.");
  const taken = new Set(RESERVED);
  return projectors.map((projector: CustomProjector) => {
    checkShape(projector);
    if (taken.has(projector.name)) throw invalid(`There is a projector ${quote(projector.name)} already. Rename one.`);
    taken.add(projector.name);
    return adapt(projector);
  });
}

function invalid(message: string): RunledgerError {
  return new RunledgerError("invalid_input", message);
}

function checkShape(projector: CustomProjector): void {
  if (typeof projector?.name !== "string" || !/^[a-z][a-z\d._-]{0,63}$/.test(projector.name))
    throw invalid("A projector's name is a lower-case letter, then up to 63 of those, digits, `-`, `_` or `.`.");
  const which = `The projector ${quote(projector.name)}`;
  if (!Number.isInteger(projector.version) || projector.version < 1 || projector.version > MAX_VERSION)
    throw invalid(`${which} needs a \`version\`, which is a whole number from 1.`);
  if (typeof projector.initial !== "function" || typeof projector.apply !== "function")
    throw invalid(`${which} needs the functions \`initial\` and \`apply\`.`);
  const state: unknown = projector.initial();
  const problem = typeof state === "object" && state ? nonJson("state", state) : "its state is not an object";
  if (problem) throw invalid(`${which} cannot be stored: ${problem}.`);
}

function nonJson(what: string, value: unknown): string | undefined {
  const problem = findNonJson(value);
  return problem && `${formatPath(what, problem.path)}: ${problem.message}`;
}

/** The application's projector threw, or made something that cannot be stored. */
export class ProjectorError extends RunledgerError {
  override name = "ProjectorError";
  readonly seq: number | undefined;

  constructor(projector: string, seq: number | undefined, cause: unknown) {
    const where = seq === undefined ? "" : ` at seq ${seq}`;
    super("projector_failed", `The projector ${quote(projector)} failed${where}: ${messageOf(cause)}`, { cause });
    this.seq = seq;
  }
}

function adapt(projector: CustomProjector): Projector<object> {
  const { name, version } = projector;
  return {
    name,
    version,
    // An `initial` that gives the same object each time would otherwise share it between sessions.
    initial: () => structuredClone(projector.initial()),
    apply(state, event, fold) {
      try {
        applyEvent(projector, state, event, fold);
      } catch (error) {
        throw new ProjectorError(name, event.seq, error);
      }
    },
    checkState(state) {
      const problem = nonJson("state", state);
      if (problem) throw new ProjectorError(name, undefined, problem);
    },
  };
}

function applyEvent(projector: CustomProjector, state: object, event: RuntimeEvent, fold: Fold): void {
  const rows = new Map<string, unknown>();
  const put = (key: string, value: unknown): void => {
    const problem = nonJson("row", value);
    if (problem) throw new Error(problem);
    rows.set(checkKey(key), structuredClone(value));
  };
  // Events are shared with the other projectors, so this one gets a copy.
  const result: unknown = projector.apply(state, structuredClone(event), { put });
  if (result instanceof Promise) {
    result.catch(() => undefined);
    throw new Error("`apply` must not be async");
  }
  // A stored row is written once, so each value of a key is a row of its own, and the last one counts.
  for (const [key, value] of rows) fold.put(seqKey(`${hex(key)}/`, event.seq), { key, value });
}

function checkKey(key: string): string {
  if (typeof key === "string" && key.isWellFormed() && Buffer.byteLength(key) <= MAX_KEY_BYTES) return key;
  throw invalid(`A row's key is well-formed text of up to ${MAX_KEY_BYTES} bytes.`);
}

/** Hex keeps the order and the prefixes of any text, and "/" sorts before its digits. */
function hex(key: string): string {
  return Buffer.from(key).toString("hex");
}

export async function customRow<Row>(rows: RowReader, key: string): Promise<Row | undefined> {
  const stored = hex(checkKey(key));
  for await (const row of rows.scan<KeyedRow<Row>>({ after: `${stored}/`, before: `${stored}0`, descending: true }))
    return row.value;
  return undefined;
}

export async function customRows<Row>(rows: RowReader, query: RowQuery): Promise<KeyedRow<Row>[]> {
  const { prefix = "", after, limit = 1000 } = query;
  if (!Number.isSafeInteger(limit) || limit < 1) throw invalid("A `limit` is a whole number from 1.");
  const first = hex(checkKey(prefix));
  const resumed = after === undefined ? "" : `${hex(checkKey(after))}0`;
  const range = { after: [first, resumed].sort().at(-1) ?? first, before: `${first}g` };
  const found: KeyedRow<Row>[] = [];
  for await (const row of rows.scan<KeyedRow<Row>>(range)) {
    if (found.at(-1)?.key === row.key) found.pop();
    if (found.length === limit) break;
    found.push(row);
  }
  return found;
}
