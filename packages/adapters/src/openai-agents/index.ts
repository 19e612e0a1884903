export type { AdapterOptions } from "../core/converse.ts";
export { type LedgerModelOptions, ledgerModel, ledgerProvider } from "./model.ts";
export { type LedgerToolsOptions, ledgerTools } from "./tools.ts";
