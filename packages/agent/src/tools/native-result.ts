import type { SessionReader } from "@runledger/engine";
import { type Dialect, type JsonObject, mediaOf, partsOf, type RuntimeEvent } from "@runledger/events";
import { capabilitiesOf, Patcher } from "@runledger/formats";

/** A result as a block of one of `dialects`, if it was recorded in that. Its text alone would not tell JSON from words. */
export async function nativeResult(
  reader: SessionReader,
  event: RuntimeEvent | undefined,
  dialects: readonly Dialect[],
): Promise<JsonObject | undefined> {
  if (event?.type !== "tool.finished") return undefined;
  const { name = "tool", outcome, content, native } = event.payload;
  if (!native || !dialects.includes(native.dialect)) return undefined;
  const { dialect } = native;
  const media = await reader.mediaOf(mediaOf(event), event.seq);
  const patcher = new Patcher(dialect, { capabilities: capabilitiesOf(dialect, ""), params: {}, media });
  const results = [{ outcome, content: partsOf(content), native }];
  return patcher.step({ role: "assistant", content: [{ type: "call", name, arguments: "{}" }], results }).results[0];
}
