// `runledger/interchange`: a session in the formats of other tools.
export { type AtifOptions, exportAtif } from "./atif/export.ts";
export { exportMessages, type MessagesExport } from "./messages/export.ts";
export type { Interchange, InterchangeOptions } from "./outcome.ts";
