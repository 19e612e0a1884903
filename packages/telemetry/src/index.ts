export type { LiveSpan } from "./live/span.ts";
export { traceRequest, traceTool } from "./live/trace.ts";
export { withTraceparent } from "./live/traceparent.ts";
export { exportOtlp, type OtlpOptions, otlpOptions } from "./otlp/export.ts";
