import type { Ledger, LedgerOptions, Session, SessionOptions } from "@runledger/runtime";
import { defaultExport } from "./modules.ts";
import { warn } from "./output.ts";

export const DEFAULT_STORE = "./.runledger";

/** The options that every command takes. */
export interface Common {
  store: string;
  projections?: string;
  redact?: string;
  json?: boolean;
}

/** Opens the store. It creates none unless `options.create` is set. */
export async function openStore({ store, projections, redact }: Common, options: LedgerOptions = {}): Promise<Ledger> {
  const { openLedger } = await import("@runledger/runtime");
  return openLedger(store, {
    projections,
    redact: redact === undefined ? undefined : await defaultExport(redact, "a function"),
    create: false,
    onNotice: ({ level, message }) => {
      if (level === "warning") warn(`warning: ${message}`);
    },
    ...options,
  });
}

/** Opens the store, and closes it afterwards. */
export async function withLedger<T>(
  common: Common,
  work: (ledger: Ledger) => Promise<T>,
  options?: LedgerOptions,
): Promise<T> {
  const ledger = await openStore(common, options);
  try {
    return await work(ledger);
  } finally {
    await ledger.close();
  }
}

export function withSession<T>(
  common: Common,
  id: string,
  work: (session: Session) => Promise<T>,
  options: SessionOptions = {},
): Promise<T> {
  return withLedger(common, async (ledger) => work(await ledger.session(id, { ...options, create: false })));
}

/** The flags that take a suggested command to this same store. A URL may hold a password, so it is not repeated. */
export function storeFlags({ store, projections }: Common): string[] {
  const flag = (name: string, given: string | undefined, implied: string | undefined): string[] =>
    given === undefined || given === implied ? [] : [name, given.includes("://") ? "URL" : given];
  const { RUNLEDGER_STORE = DEFAULT_STORE, RUNLEDGER_PROJECTIONS } = process.env;
  return [...flag("--store", store, RUNLEDGER_STORE), ...flag("--projections", projections, RUNLEDGER_PROJECTIONS)];
}
