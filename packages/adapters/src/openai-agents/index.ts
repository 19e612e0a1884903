export type { AdapterOptions } from "../core/converse.ts";
export type { LedgerToolOptions } from "../core/guard.ts";
export { type LedgerModelOptions, ledgerModel, ledgerProvider } from "./model.ts";
export { ledgerTools } from "./tools.ts";
