import { eventAt, type SessionReader } from "@runledger/engine";
import { type CallRef, type Dialect, type JsonObject, mediaOf, partsOf } from "@runledger/events";
import { capabilitiesOf, Patcher } from "@runledger/formats";

/** A call's result as a block of `dialect`, if it was recorded in that. Its text alone would not tell JSON from words. */
export async function nativeResult(
  reader: SessionReader,
  call: CallRef,
  dialect: Dialect,
): Promise<JsonObject | undefined> {
  const seq = await reader.outcomeSeq(call);
  const event = await eventAt(reader.log, seq);
  if (event?.type !== "tool.finished" || event.payload.native?.dialect !== dialect) return undefined;
  const media = await reader.mediaOf(mediaOf(event), event.seq);
  const { name = "tool", outcome, content, native } = event.payload;
  const patcher = new Patcher(dialect, {
    capabilities: capabilitiesOf(dialect, ""),
    params: {},
    media,
  });
  const results = [{ outcome, content: partsOf(content), native }];
  return patcher.step({ role: "assistant", content: [{ type: "call", name, arguments: "{}" }], results }).results[0];
}
