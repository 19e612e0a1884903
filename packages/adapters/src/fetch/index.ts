export type { LedgerToolOptions } from "../core/guard.ts";
export { guardTool } from "./guard-tool.ts";
export { type LedgerFetchOptions, ledgerFetch } from "./ledger-fetch.ts";
