export { aheadOrder } from "./ahead.ts";
export * from "./breakdown.ts";
export * from "./budget.ts";
export { writeCheckpoint } from "./compaction.ts";
export { draftCheckpoint } from "./draft.ts";
export * from "./estimate.ts";
export * from "./host.ts";
export * from "./ladder.ts";
export { memoize } from "./memoize.ts";
export * from "./meter.ts";
export { holdsShortenedArgument } from "./placeholders.ts";
export { planOpaque } from "./plan/opaque.ts";
export { manualOrder } from "./plan/orders.ts";
export { awaitsFirstRequest } from "./plan/rent.ts";
export type { Situation } from "./plan/situation.ts";
export { settingsOf } from "./policies.ts";
export { checkpointMessages, fixedOf, messageFor, promptOf } from "./prompt.ts";
export { readOffer, withoutRead } from "./read/offer.ts";

export { type Page, pageContent } from "./read/page.ts";
export { entryOf, type ReadSources } from "./read/records.ts";
export { archiveRef, historyRef, SCHEME } from "./read/refs.ts";
/** @public Only users name this type, so the check for dead exports sees no use of it. */
export type { CatalogueEntry } from "./read/resources.ts";
export { catalogue, checkResources, type Resource, resourceFor } from "./read/resources.ts";
export { readRef } from "./read/router.ts";
export { readToolDefinition, readToolName } from "./read/tool.ts";
export * from "./scales.ts";

export * from "./status.ts";
export * from "./summary/job.ts";
export { type SummaryRequest, summaryPrompt } from "./summary/request.ts";
export { onCodePoint, preview } from "./text.ts";
