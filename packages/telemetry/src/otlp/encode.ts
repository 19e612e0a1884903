// OTLP's JSON encoding: ids in hex, enums as numbers, and 64-bit integers as strings.
import { type AttributeValue, attributesOf, type SpanDescription } from "../describe/span.ts";
import { SCOPE } from "../scope.ts";

export interface SpanIds {
  traceId: string;
  spanId: string;
  parentSpanId?: string;
}

export interface FinishedSpan extends SpanDescription, SpanIds {
  startMs: number;
  endMs: number;
}

const KINDS = { internal: 1, client: 3 };
const STATUS_ERROR = 2;
/** Nanoseconds since 1970 must fit 64 bits without a sign, and a transcript may hold any time. */
const MAX_TIME_MS = 18_446_744_073_709;

/** Joins spans into as few `ExportTraceServiceRequest`s as keep within `maxBytes`. A larger span has one to itself. */
export async function* encodeRequests(
  spans: AsyncIterable<FinishedSpan>,
  serviceName: string,
  maxBytes: number,
): AsyncGenerator<string, void> {
  const resource = JSON.stringify({ attributes: keyValues({ "service.name": serviceName }) });
  const request = (texts: string[]): string =>
    `{"resourceSpans":[{"resource":${resource},"scopeSpans":[{"scope":${JSON.stringify(SCOPE)},"spans":[${texts.join()}]}]}]}`;
  const room = maxBytes - Buffer.byteLength(request([]));
  let batch: string[] = [];
  let bytes = 0;
  for await (const span of spans) {
    const text = JSON.stringify(encodeSpan(span));
    const size = Buffer.byteLength(text) + 1;
    if (batch.length > 0 && bytes + size > room) {
      yield request(batch);
      [batch, bytes] = [[], 0];
    }
    batch.push(text);
    bytes += size;
  }
  if (batch.length > 0) yield request(batch);
}

function encodeSpan(span: FinishedSpan): object {
  const { traceId, spanId, parentSpanId, name, kind, startMs, endMs, error } = span;
  return {
    traceId,
    spanId,
    parentSpanId,
    name,
    kind: KINDS[kind],
    // A clock that was set back must not give a span a negative length.
    startTimeUnixNano: nanoseconds(Math.min(startMs, endMs)),
    endTimeUnixNano: nanoseconds(endMs),
    attributes: keyValues(attributesOf(span)),
    status: error ? { code: STATUS_ERROR, message: error.message } : {},
  };
}

function nanoseconds(ms: number): string {
  return String(BigInt(Math.min(Math.max(ms, 0), MAX_TIME_MS)) * 1_000_000n);
}

function keyValues(attributes: Record<string, AttributeValue>): object[] {
  return Object.entries(attributes).map(([key, value]) => ({ key, value: anyValue(value) }));
}

function anyValue(value: AttributeValue): object {
  if (typeof value === "string") return { stringValue: value };
  if (typeof value === "boolean") return { boolValue: value };
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  return Number.isSafeInteger(value) ? { intValue: String(value) } : { doubleValue: value };
}
