import { optionsSchema, type TelemetryOptions, telemetryOptions, text } from "@runledger/engine";
import type { SessionLog } from "@runledger/ledger";
import { LRUCache } from "lru-cache";
import * as z from "zod";
import { type Mask, maskOf } from "../describe/span.ts";
import { encodeRequests } from "./encode.ts";
import { type ExportSource, SessionSpans } from "./session-spans.ts";

export const otlpOptions = optionsSchema({
  ...telemetryOptions.shape,
  /** The `service.name` of the spans. The default is `runledger`. */
  serviceName: text,
  /** The size past which a further request is begun. The default is 16 MiB, which a Collector takes. */
  maxBytes: z.int().positive().optional(),
});

/** What `ledger.exportOtlp` puts on the spans, and how it divides them. */
export interface OtlpOptions extends TelemetryOptions, z.input<typeof otlpOptions> {}

const MAX_BYTES = 16 * 1024 * 1024;
const CACHED_TEXT_LENGTH = 16 * 1024 * 1024;

/** A session with its threads and subagents, as the bodies of OTLP/JSON requests. There is none if it has no spans. */
export function exportOtlp(source: ExportSource, log: SessionLog, options: OtlpOptions): AsyncGenerator<string, void> {
  const { content = false, serviceName = "runledger", maxBytes = MAX_BYTES } = options;
  const mask = options.mask ? cached(maskOf(options)) : maskOf(options);
  return encodeRequests(new SessionSpans(source, log, { content, mask }).all(), serviceName, maxBytes);
}

/** Each request repeats most of the one before, and a scan for keys is slow. */
function cached(mask: Mask): Mask {
  const cache = new LRUCache<string, string>({
    maxSize: CACHED_TEXT_LENGTH,
    sizeCalculation: (_, given) => given.length + 64,
    memoMethod: (given) => mask(given),
  });
  return (given) => cache.memo(given);
}
