export { openSqliteLedger } from "./ledger-store.ts";
