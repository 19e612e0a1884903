export type { AdapterOptions } from "../core/converse.ts";
export type { GuardOptions } from "../core/guard.ts";
export { guardTool } from "./guard-tool.ts";
export { type FetchOptions, ledgerFetch } from "./ledger-fetch.ts";
export { dialectOf } from "./route.ts";
