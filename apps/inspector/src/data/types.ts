export type { Cost, Part, RawEvent, Report, RuntimeEvent } from "@runledger/runtime";
export type * from "@runledger/server/inspect/types";
