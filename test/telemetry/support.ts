import { once } from "node:events";
import { createServer } from "node:http";
import { context, propagation, trace } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { BatchSpanProcessor, NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { expect, onTestFinished } from "vitest";
import * as z from "zod";

const hex = (digits) => z.string().regex(new RegExp(`^(?!0+$)[0-9a-f]{${digits}}$`));
const wellFormed = z.string().refine((text) => text.isWellFormed());
const uint64 = z.string().refine((digits) => /^\d+$/.test(digits) && BigInt(digits) < 2n ** 64n);
const anyValue = z.union([
  z.strictObject({ stringValue: wellFormed }).transform(({ stringValue }) => stringValue),
  z.strictObject({ boolValue: z.boolean() }).transform(({ boolValue }) => boolValue),
  z.strictObject({ doubleValue: z.number() }).transform(({ doubleValue }) => doubleValue),
  z.strictObject({ intValue: z.union([z.int(), z.string().regex(/^-?\d+$/)]) }).transform(({ intValue }) => +intValue),
  z
    .strictObject({ arrayValue: z.strictObject({ values: z.array(z.lazy(() => anyValue)) }) })
    .transform(({ arrayValue }) => arrayValue.values),
]);
const attributes = z
  .array(z.strictObject({ key: z.string().min(1), value: anyValue }))
  .refine((all) => new Set(all.map(({ key }) => key)).size === all.length)
  .transform((all) => Object.fromEntries(all.map(({ key, value }) => [key, value])));
const span = z
  .object({
    traceId: hex(32),
    spanId: hex(16),
    parentSpanId: hex(16).optional(),
    traceState: z.string().optional(),
    name: wellFormed.min(1),
    kind: z.int().min(1).max(5),
    startTimeUnixNano: uint64,
    endTimeUnixNano: uint64,
    attributes,
    status: z.strictObject({ code: z.int().min(0).max(2).default(0), message: wellFormed.optional() }),
  })
  .transform(({ startTimeUnixNano: start, endTimeUnixNano: end, ...rest }) => ({
    ...rest,
    startMs: Number(BigInt(start) / 1_000_000n),
    endMs: Number(BigInt(end) / 1_000_000n),
  }))
  .refine(({ startMs, endMs }) => startMs <= endMs);
const scopeSpans = z.object({ scope: z.object({ name: z.string() }), spans: z.array(span) });
const request = z.strictObject({
  resourceSpans: z.array(z.object({ resource: z.object({ attributes }), scopeSpans: z.array(scopeSpans) })),
});

/** An OTLP/HTTP receiver on loopback. It refuses what OTLP's JSON encoding does not allow, and sets runledger's spans apart. */
export async function startReceiver() {
  const [spans, others] = [[], []];
  const server = createServer(async (incoming, reply) => {
    const parsed = request.safeParse(JSON.parse(Buffer.concat(await incoming.toArray()).toString()));
    for (const { resource, scopeSpans } of parsed.data?.resourceSpans ?? []) {
      const service = resource.attributes["service.name"];
      for (const { scope, spans: all } of scopeSpans)
        for (const each of all) (scope.name === "runledger" ? spans : others).push({ ...each, service });
    }
    reply.writeHead(parsed.success ? 200 : 400, { "content-type": "application/json", connection: "close" });
    reply.end(JSON.stringify({ message: parsed.error?.message }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${Object(server.address()).port}/v1/traces`;
  const post = async (body) => {
    const reply = await fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body });
    expect(reply.status, await reply.text()).toBe(200);
  };
  return { url, spans, others, post };
}

/** Registers the real SDK until the test ends. It exports to a receiver, from which `spans` reads. */
export async function startTracing({ processors = [], ...config } = {}) {
  const receiver = await startReceiver();
  const exporting = new BatchSpanProcessor(new OTLPTraceExporter({ url: receiver.url }));
  const provider = new NodeTracerProvider({ spanProcessors: [exporting, ...processors], ...config });
  provider.register();
  onTestFinished(async () => {
    for (const api of [trace, context, propagation]) api.disable();
    await exporting.shutdown();
  });
  return {
    others: receiver.others,
    async spans() {
      await exporting.forceFlush();
      return [...receiver.spans];
    },
    /** Runs `work` under a span of the application's, and gives what a child of that span has. */
    under: (work) =>
      provider.getTracer("application").startActiveSpan("job", async (active) => {
        await work().finally(() => active.end());
        const { traceId, spanId } = active.spanContext();
        return { traceId, parentSpanId: spanId };
      }),
  };
}

/** The spans of an export, as a receiver takes them. */
export async function exported(ledger, id = "s", options = {}) {
  const receiver = await startReceiver();
  for await (const body of ledger.exportOtlp(id, options)) await receiver.post(body);
  return receiver.spans;
}

/** Checks that an export says what the live spans said, ids included. */
export async function expectExportToAgree(live, ledger, id = "s", options = {}) {
  const comparable = (spans) =>
    spans
      .map(({ startMs: _, endMs: __, service: ___, traceState: ____, ...rest }) => rest)
      .toSorted((a, b) => a.spanId.localeCompare(b.spanId));
  expect(live.length).toBeGreaterThan(0);
  expect(comparable(await exported(ledger, id, options))).toEqual(comparable(live));
}

export const requestsIn = (spans) => spans.filter(({ kind }) => kind === 3);
export const toolsIn = (spans) => spans.filter(({ name }) => name.startsWith("execute_tool"));
export const valuesOf = (spans, key) => spans.map(({ attributes }) => attributes[key]);
export const total = (numbers) => numbers.reduce((sum, each = 0) => sum + each, 0);

export function tokensIn(spans) {
  const sum = (name) => total(valuesOf(spans, `gen_ai.usage.${name}`));
  return {
    input: sum("input_tokens"),
    output: sum("output_tokens"),
    cacheRead: sum("cache_read.input_tokens"),
    cacheWrite: sum("cache_write.input_tokens"),
  };
}

/** The same by the provider's own count. */
export function tokensBilled({ requests }) {
  const sum = (name) => total(requests.map(({ usage }) => usage?.[name]));
  return { input: sum("input"), output: sum("output"), cacheRead: sum("cacheRead"), cacheWrite: sum("cacheWrite") };
}
