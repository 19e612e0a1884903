import { number, printJson, printJsonText, warn } from "../output.ts";
import { type Common, withLedger } from "../store.ts";

interface Flags extends Common {
  content?: boolean;
  mask: boolean;
}

/** Writes a session's spans as OTLP/JSON: a line for each request to a receiver, which is usually one. */
export async function writeSpans(id: string, flags: Flags, reportMasking: (masked: number) => void): Promise<void> {
  const { content } = flags;
  const masker = flags.mask ? await (await import("@runledger/conversation/share")).createMasker() : undefined;
  const options = { content, mask: masker?.mask, serviceName: process.env.OTEL_SERVICE_NAME || undefined };
  let lines = 0;
  await withLedger(flags, async (ledger) => {
    for await (const request of ledger.exportOtlp(id, options)) {
      await printJsonText(request);
      lines++;
    }
  });
  if (lines === 0) {
    await printJson({ resourceSpans: [] });
    return warn("There are no spans: the session has no request or tool run of its own. What it inherits is left out.");
  }
  if (lines > 1) warn(`The spans take ${number(lines)} lines. Send each to the receiver as a request of its own.`);
  if (content) reportMasking(masker?.count ?? 0);
}
