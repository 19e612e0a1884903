export { type LedgerMiddleware, type LedgerMiddlewareOptions, ledgerMiddleware } from "./middleware.ts";
export { type LedgerToolOptions, ledgerTools } from "./tools.ts";
