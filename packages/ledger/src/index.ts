export * from "./erasures.ts";
export * from "./event-ledger.ts";
export * from "./poll.ts";
export type { ReadEvent } from "./recent.ts";
export { ChainRules } from "./rules.ts";
export * from "./seal.ts";
export * from "./session-log.ts";
export * from "./store.ts";
export * from "./verify.ts";
