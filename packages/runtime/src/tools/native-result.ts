import { type CallRef, type Dialect, interpret, type JsonObject, mediaOf, partsOf } from "@runledger/events";
import { capabilitiesOf, Patcher } from "@runledger/formats";
import { findOutcome } from "@runledger/projections";
import type { Journal } from "../journal/journal.ts";

/** A call's result as a block of `dialect`, if it was recorded in that. Its text alone would not tell JSON from words. */
export async function nativeResult(
  { engine, log }: Journal,
  call: CallRef,
  dialect: Dialect,
): Promise<JsonObject | undefined> {
  const seq = await engine.workers.transcript.of(log).query((rows) => findOutcome(rows, call));
  const raw = seq === undefined ? undefined : await log.event(seq);
  const event = raw && interpret(raw, log.name);
  if (event?.type !== "tool.finished" || event.payload.native?.dialect !== dialect) return undefined;
  const blobs = new Map<string, Uint8Array>();
  for (const part of mediaOf(event)) blobs.set(part.digest, await engine.media(log, part, event.seq));
  const { name = "tool", outcome, content, native } = event.payload;
  const patcher = new Patcher(dialect, {
    capabilities: capabilitiesOf(dialect, ""),
    params: {},
    media: (digest) => blobs.get(digest) ?? new Uint8Array(),
  });
  const results = [{ outcome, content: partsOf(content), native }];
  return patcher.step({ role: "assistant", content: [{ type: "call", name, arguments: "{}" }], results }).results[0];
}
