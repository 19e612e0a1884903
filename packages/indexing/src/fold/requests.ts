// Makes a row of each request. It counts what the bill counts, so that `usage` and `status` agree.
import { callsOf, type EventOf, type RuntimeEvent, type Usage } from "@runledger/events";
import {
  answeringModel,
  type BillSettings,
  isResent,
  modelName,
  type RequestRow,
  wholeUsage,
} from "@runledger/projections";
import { storableKey, storableTime } from "../storable.ts";

const MAX_PENDING = 16;
const FREE: Usage = { inputTokens: 0, outputTokens: 0 };

/** Updates the requests that await an outcome, and gives those that this event has ended. */
export function endedRequests(pending: RequestRow[], event: RuntimeEvent, settings: BillSettings): RequestRow[] {
  if (event.type === "model.requested") {
    pending.push(rowOf(event, modelName(event.payload.params.model)));
    return pending.splice(0, pending.length - MAX_PENDING);
  }
  if (event.type === "model.responded") return isResent(event) ? [] : [answered(pending, event, settings)];
  // What the caller was shown of a broken answer follows in the same batch, and has the usage.
  if (event.type !== "model.failed" || event.batchEnd > event.seq) return [];
  const { request, usage, status = 0 } = event.payload;
  const failed = take(pending, ({ seq }) => seq === request);
  return failed ? [{ ...failed, ...tokensOf(usage ?? (status >= 400 ? FREE : undefined)) }] : [];
}

function answered(pending: RequestRow[], event: EventOf<"model.responded">, settings: BillSettings): RequestRow {
  const { request, purpose, usage, content } = event.payload;
  // An application that does its own sending does not say which request it is answering.
  const isOwn = request === undefined && !event.imported && purpose !== "summary";
  const asked = take(pending, (each) => (isOwn ? each.purpose === "agent" : each.seq === request));
  const named = rowOf(event, answeringModel(event) ?? (asked ? undefined : settings.model));
  const tools = event.erased ? [] : callsOf(content).map(({ name }) => storableKey(name));
  return {
    ...(asked ?? named),
    model: asked?.model ?? named.model,
    tools: tools.length > 0 ? JSON.stringify(tools.sort()) : null,
    ...tokensOf(usage?.inputTokens ? usage : undefined),
  };
}

function take(pending: RequestRow[], isIt: (request: RequestRow) => boolean): RequestRow | undefined {
  const at = pending.findLastIndex(isIt);
  return at < 0 ? undefined : pending.splice(at, 1)[0];
}

function rowOf(event: EventOf<"model.requested" | "model.responded">, model: string | undefined): RequestRow {
  return {
    seq: event.seq,
    time: storableTime(event.sourceTime ?? event.time),
    model: model === undefined ? null : storableKey(model),
    purpose: event.payload.purpose === "summary" ? "summary" : "agent",
    tools: null,
    ...tokensOf(undefined),
  };
}

function tokensOf(reported: Usage | undefined): Omit<RequestRow, "seq" | "time" | "model" | "purpose" | "tools"> {
  const usage = reported && wholeUsage(reported);
  return {
    input_tokens: usage?.inputTokens ?? null,
    cache_read_tokens: usage?.cacheReadTokens ?? null,
    cache_write_tokens: usage?.cacheWriteTokens ?? null,
    cache_write_1h_tokens: usage?.cacheWrite1hTokens ?? null,
    output_tokens: usage?.outputTokens ?? null,
  };
}
