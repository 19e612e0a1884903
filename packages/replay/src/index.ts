export { type Divergence, ReplayDivergedError } from "./divergence.ts";
export { type ReplayFetch, type ReplayFetchOptions, replayFetch, replaySession } from "./open.ts";
export type { LiveOptions, ReplayOptions, ReplaySource } from "./options.ts";
export type { ReplayReport } from "./replay.ts";
export type { ReplaySession } from "./session.ts";
