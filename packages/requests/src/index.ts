export { type CallMatch, type CallQuery, callQuery, claimCall } from "./claim-call.ts";
export { Forwarding, type ForwardPort } from "./forward/forward.ts";
export { bodyOfFrame } from "./forward/frame.ts";
export {
  type CallerExchange,
  type CallNames,
  callNames,
  type Forwarded,
  type ForwardOptions,
} from "./forward/options.ts";
export { answerAt, handBack } from "./forward/recorded.ts";
export { COMPRESSED, SIGNED, unfittedText } from "./forward/unfitted.ts";
export { pieceValue } from "./history/pieces.ts";
export { NO_HOOK, redactedBody, type SentRequest, takeRequest } from "./history/request.ts";
export { requestState } from "./state.ts";
export { type Synced, type SyncOptions, sync, syncOptions } from "./sync.ts";
export { type Continuation, continuationOf } from "./threads/continues.ts";
