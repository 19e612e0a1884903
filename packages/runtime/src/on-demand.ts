// What resuming a session and rendering its context can do without. Import it through `onDemand`, or start-up loads it.
export { readRef } from "@runledger/context";
export { classifyError, parseRequest } from "@runledger/formats";
export { reproduce } from "./audit/reproduce.ts";
export { decideOn, rewind, undo } from "./context/decisions.ts";
export { Forwarding } from "./forward/forward.ts";
export { messagesOf } from "./messages.ts";
export { ModelCall } from "./model/call.ts";
export { SummaryModel } from "./model/summary-model.ts";
export { sync } from "./sync/sync.ts";
export { openCalls } from "./tools/calls.ts";
export { claimCall } from "./tools/claim.ts";
export { nativeResult } from "./tools/native-result.ts";
export { runTool } from "./tools/run.ts";
export { noteReview, resolveApproval, settle } from "./tools/settle.ts";
