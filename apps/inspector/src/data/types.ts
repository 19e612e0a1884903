export type { Part, RawEvent, Report, RuntimeEvent } from "@runledger/runtime";
export type * from "../../../server/src/api/inspect-types.ts";
