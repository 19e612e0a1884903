import type { SessionWriter } from "@runledger/engine";
import type { CallPart } from "@runledger/events";
import { apiFor, registeredProvider } from "./api.ts";
import { SdkSpan } from "./sdk-span.ts";
import { type LiveSpan, NO_SPAN, withTrace } from "./span.ts";
import { requestSubject, type Subject, toolSubject } from "./subjects.ts";
import { remoteParent } from "./traceparent.ts";

type Work<T> = (span: LiveSpan) => Promise<T>;

const PEER_MISSING =
  "An OpenTelemetry SDK is registered, but runledger makes no spans. Install @opentelemetry/api beside it, in the version that the SDK uses.";

/** Runs one attempt at a request to a provider. It has a span if it gets as far as `span.begin`. */
export function traceRequest<T>(writer: SessionWriter, attempt: Work<T>): Promise<T> {
  return traced(writer, () => requestSubject(writer.log), attempt);
}

/** Runs one dispatch of a stored call. It has a span if it gets as far as `span.begin`. */
export function traceTool<T>(writer: SessionWriter, call: CallPart, dispatch: Work<T>): Promise<T> {
  return traced(writer, () => toolSubject(writer.log, call), dispatch);
}

function traced<T>(writer: SessionWriter, subject: () => Subject, work: Work<T>): Promise<T> {
  if (writer.telemetry === false) return work(NO_SPAN);
  const provider = registeredProvider();
  if (provider) {
    const api = apiFor(provider);
    if (api) return inSpan(new SdkSpan(api, writer, subject()), work);
    writer.noticeOnce("info", "tracing-unavailable", PEER_MISSING);
  }
  const parent = remoteParent();
  if (!parent) return work(NO_SPAN);
  // Only the caller is tracing. With its ids, an export puts the span in its place later.
  const trace = { traceId: parent.traceId, parentSpanId: parent.spanId };
  return work({ ...NO_SPAN, begin: (event) => withTrace(event, trace) });
}

async function inSpan<T>(span: SdkSpan, work: Work<T>): Promise<T> {
  const result = await work(span).catch(async (error: unknown) => {
    await span.end(error);
    throw error;
  });
  await span.end();
  return result;
}
