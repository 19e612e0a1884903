export type { Part, RawEvent, Report, RuntimeEvent } from "@runledger/runtime";
export type * from "@runledger/runtime/inspect/types";
