// Makes a row of each request. It counts what the bill counts, so that `usage` and `status` agree.
import { callsOf, type EventOf, type RuntimeEvent, type Usage } from "@runledger/events";
import {
  answeringModel,
  type BillSettings,
  branchTimeOf,
  isCopy,
  isResent,
  modelName,
  type RequestRow,
  supersedes,
  wholeUsage,
} from "@runledger/projections";
import { storableKey, storableTime } from "../storable.ts";

/** The requests whose rows may still change, and what else decides how one is counted. */
export interface OpenRequests {
  /** Those that await an outcome. */
  pending: RequestRow[];
  /** The last imported reply, which a later import may complete. */
  imported?: { row: RequestRow; isSuperseded?: true };
  branchTime?: number;
  /** A summary request has been recorded since the last checkpoint. */
  hasAskedSummary?: boolean;
}

const MAX_PENDING = 16;
const FREE: Usage = { inputTokens: 0, outputTokens: 0 };

export function openRows({ pending, imported }: OpenRequests): RequestRow[] {
  return imported ? [...pending, imported.row] : [...pending];
}

/** Updates the open requests, and gives the rows that this event has made final. */
export function endedRequests(open: OpenRequests, event: RuntimeEvent, settings: BillSettings): RequestRow[] {
  const { pending, imported } = open;
  switch (event.type) {
    case "session.started":
      open.branchTime = branchTimeOf(event);
      return [];
    case "model.requested":
      open.hasAskedSummary ||= event.payload.purpose === "summary";
      pending.push(rowOf(event, modelName(event.payload.params.model), event.payload.purpose));
      return pending.splice(0, pending.length - MAX_PENDING);
    case "model.responded": {
      if (isResent(event) || isCopy(event, open.branchTime)) return [];
      const row = answered(pending, event, settings);
      if (!event.imported) return [row];
      open.imported = { row: imported?.isSuperseded ? { ...row, seq: imported.row.seq } : row };
      return imported && !imported.isSuperseded ? [imported.row] : [];
    }
    case "model.failed": {
      const { request, usage, status = 0 } = event.payload;
      // What the caller was shown of a broken answer follows in the same batch, and has the usage.
      const failed = event.batchEnd > event.seq ? undefined : take(pending, ({ seq }) => seq === request);
      return failed ? [{ ...failed, ...tokensOf(usage ?? (status >= 400 ? FREE : undefined)) }] : [];
    }
    case "context.compacted": {
      if (event.imported) return [];
      // A summariser that is a function reports no usage, but someone pays for it.
      const isUnrecorded = event.payload.method === "summary" && !open.hasAskedSummary;
      open.hasAskedSummary = false;
      return isUnrecorded ? [rowOf(event, undefined, "summary")] : [];
    }
    default:
      if (imported && supersedes(event)) imported.isSuperseded = true;
      return [];
  }
}

function answered(pending: RequestRow[], event: EventOf<"model.responded">, settings: BillSettings): RequestRow {
  const { request, purpose, usage, content } = event.payload;
  // An application that does its own sending does not say which request it is answering.
  const isOwn = request === undefined && !event.imported && purpose !== "summary";
  const asked = take(pending, (each) => (isOwn ? each.purpose === "agent" : each.seq === request));
  const named = rowOf(event, answeringModel(event) ?? (asked ? undefined : settings.model), purpose);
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

function rowOf(event: RuntimeEvent, model: string | undefined, purpose?: string): RequestRow {
  return {
    seq: event.seq,
    time: storableTime(event.sourceTime ?? event.time),
    model: model === undefined ? null : storableKey(model),
    purpose: purpose === "summary" ? "summary" : "agent",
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
