import {
  callsOf,
  type Dialect,
  interpret,
  type NewEvent,
  type Part,
  partsOf,
  RunledgerError,
  type RuntimeEvent,
} from "@runledger/events";
import { EventLedger, type SessionLog } from "@runledger/ledger";
import { withScratch } from "@runledger/runtime/in-memory";
import { checkImport, type ImportOptions } from "@runledger/transfer";
import { argumentTexts, termsOf } from "./terms.ts";

/** One event of a conversation. The seqs and ids in it are those of the ledger that it was read from. */
export interface Line {
  seq: number;
  id: string;
  /** When it happened, if the transcript says. */
  time?: number;
  event: NewEvent;
  /** For an answer: the terms in its calls that the conversation had already held. */
  used: string[];
}

/** A conversation as it would have gone had nothing ever been pruned or summarised. */
export interface Script {
  lines: Line[];
  /** The provider and model that gave most of its answers. */
  dialect: Dialect;
  model?: string;
}

export async function readScript(input: string | AsyncIterable<Uint8Array>, options: ImportOptions): Promise<Script> {
  const session = "script";
  const checked = await checkImport(input, { ...options, session });
  return withScratch(async (ledger, stores) => {
    await ledger.importChecked(checked);
    const log = await new EventLedger(stores.ledger, Date.now).find(session);
    if (!log) throw new RunledgerError("invalid_transcript", "The transcript holds no messages.");
    const lines = await linesOf(log);
    return { lines, ...usualOrigin(lines) };
  });
}

async function linesOf(log: SessionLog): Promise<Line[]> {
  const lines: Line[] = [];
  const seen = new Set<string>();
  for await (const raw of log.read()) {
    const stored = interpret(raw, log.name);
    const event = stored && conversational(stored);
    if (!event) continue;
    const parts = "content" in stored.payload ? partsOf<Part>(stored.payload.content) : [];
    const asked = callsOf(parts).flatMap((call) => argumentTexts(call.arguments));
    const used = [...new Set(asked.flatMap(termsOf))].filter((term) => seen.has(term));
    for (const text of [...asked, ...parts.map((part) => ("text" in part && part.text) || "")])
      for (const term of termsOf(text)) seen.add(term);
    const time = raw.imported ? raw.sourceTime : raw.time;
    lines.push({ seq: raw.seq, id: raw.id, time, event: await withMedia(event, log, raw.seq), used });
  }
  return lines;
}

/** The part of an event that is replayed. The original program's prunes and summaries are left out. */
function conversational(event: RuntimeEvent): Pick<RuntimeEvent, "type" | "payload"> | undefined {
  const { type, payload } = event;
  switch (type) {
    case "session.configured":
      return { type, payload: { system: payload.system, tools: payload.tools, readTool: payload.readTool } };
    case "model.responded":
      if (payload.purpose === "summary" || payload.content.length === 0) return undefined;
      return { type, payload: { ...payload, request: undefined } };
    case "user.message":
    case "system.message":
    case "tool.finished":
    case "context.pinned":
    case "context.excluded":
    case "context.rewound":
    case "context.reverted":
      return { type, payload };
    default:
      return undefined;
  }
}

/** A stored event as one that can be appended, which takes the bytes of its media in place of their digests. */
async function withMedia(
  event: Pick<RuntimeEvent, "type" | "payload">,
  log: SessionLog,
  seq: number,
): Promise<NewEvent> {
  const payload: Record<string, unknown> = { ...event.payload };
  const load = async (part: Part): Promise<object> =>
    part.type === "media" ? { type: "media", mediaType: part.mediaType, data: await log.blob(part.digest, seq) } : part;
  for (const key of ["content", "system"]) {
    const parts = payload[key];
    if (Array.isArray(parts)) payload[key] = await Promise.all(parts.map(load));
  }
  return { type: event.type, payload } as NewEvent;
}

function usualOrigin(lines: readonly Line[]): Omit<Script, "lines"> {
  const counts = new Map<string, number>();
  let [usual, most]: [Omit<Script, "lines">, number] = [{ dialect: "anthropic" }, 0];
  for (const { event } of lines) {
    const { api, model } = (event.type === "model.responded" && event.payload.origin) || {};
    if (!api) continue;
    const count = (counts.get(`${api} ${model}`) ?? 0) + 1;
    counts.set(`${api} ${model}`, count);
    if (count > most) [usual, most] = [{ dialect: api, model }, count];
  }
  return usual;
}
