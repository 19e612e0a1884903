export type { LedgerToolOptions } from "../core/guard.ts";
export { type LedgerMiddleware, type LedgerMiddlewareOptions, ledgerMiddleware } from "./middleware.ts";
export { ledgerTools } from "./tools.ts";
