export { type Description, describe, descriptionChange } from "./fold/description.ts";
export { type IndexState, indexProjector } from "./fold/projector.ts";
export { findCalls, type PendingCall } from "./query/calls.ts";
export { type SearchHit, search } from "./query/search.ts";
export { findSessions, type IndexedSession } from "./query/sessions.ts";
export { type UsageRow, usage } from "./query/usage.ts";
export { storable } from "./storable.ts";
export { messageTexts } from "./texts.ts";
