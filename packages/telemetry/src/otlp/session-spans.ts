import { type Engine, idempotencyKeyOf, type SessionReader, startOf } from "@runledger/engine";
import { parseExact, sha256 } from "@runledger/events";
import { eventsIn, type SessionInfo, type SessionLog } from "@runledger/ledger";
import { inputAttributes, inputOf } from "../describe/content.ts";
import { describeRequest } from "../describe/request.ts";
import { type Attributes, type Mask, type SpanDescription, sessionAttributes } from "../describe/span.ts";
import { describeTool } from "../describe/tool.ts";
import type { FinishedSpan, SpanIds } from "./encode.ts";
import { type Operation, Operations, type RequestOperation } from "./operations.ts";

/** What an export needs from the layers above. */
export interface ExportSource {
  engine: Engine;
  /** The threads and subagents of a session. */
  spawnedBy(session: SessionLog): SessionInfo[];
  /** The JSON text of each request from that seq on, in order, or why it cannot be reproduced. Erased ones are left out. */
  requestsOf(
    reader: SessionReader,
    range: { from: number; to: number },
  ): AsyncIterator<{ seq: number; text?: string; error?: Error }, void>;
}

export interface SpanOptions {
  content: boolean;
  mask: Mask;
}

/** Ids are made from those of events and sessions, so that each export of a session gives the same. */
function derivedId(kind: "trace" | "span", source: string): string {
  return sha256(`runledger ${kind} ${source}`).slice(0, kind === "trace" ? 32 : 16);
}

/** The spans of one session, and then those of its threads and subagents. */
export class SessionSpans {
  readonly #source: ExportSource;
  readonly #log: SessionLog;
  readonly #options: SpanOptions;
  readonly #spawner: SessionSpans | undefined;
  /** The span of the whole session, which holds those that were recorded in no trace. */
  readonly #root: SpanIds;
  #isRootUsed = false;
  /** The span of each call's latest run, for the subagents that it spawned. */
  readonly #runs = new Map<string, SpanIds>();
  #bodies: ReturnType<ExportSource["requestsOf"]> | undefined;
  /** The bodies of the requests that are not over yet, by seq. */
  readonly #texts = new Map<number, string>();

  /** `run` is the span of the call that spawned the session, if it has one. */
  constructor(source: ExportSource, log: SessionLog, options: SpanOptions, spawner?: SessionSpans, run?: SpanIds) {
    const parent = run ?? (spawner ? spawner.#root : undefined);
    this.#source = source;
    this.#log = log;
    this.#options = options;
    this.#spawner = run ? undefined : spawner;
    const traceId = parent?.traceId ?? derivedId("trace", log.uid);
    this.#root = { traceId, spanId: derivedId("span", log.uid), parentSpanId: parent?.spanId };
  }

  /** Returns when the last of them ended. */
  async *all(seen = new Set<string>()): AsyncGenerator<FinishedSpan, number> {
    const log = this.#log;
    const { events } = this.#source.engine;
    seen.add(log.uid);
    const session = await sessionAttributes(events, log, this.#options.mask);
    const operations = new Operations(log.uid, this.#options.content);
    const { seq: to } = await log.head();
    let endMs = -Infinity;
    for await (const operation of this.#operations(operations, to)) {
      const description = this.#describe(operation);
      const attributes = { ...description.attributes, ...session };
      yield {
        ...description,
        attributes,
        ...this.#idsOf(operation),
        startMs: operation.startMs,
        endMs: operation.endMs,
      };
      endMs = Math.max(endMs, operation.endMs);
    }
    for (const info of this.#source.spawnedBy(log)) {
      if (seen.has(info.uid)) continue;
      const child = await events.open(info);
      const call = (await startOf(child))?.spawnedBy?.call;
      const run = call && this.#runs.get(idempotencyKeyOf(call));
      endMs = Math.max(endMs, yield* new SessionSpans(this.#source, child, this.#options, this, run).all(seen));
    }
    if (!this.#isRootUsed) return endMs;
    const attributes = { "gen_ai.operation.name": "invoke_agent", ...session };
    const startMs = operations.firstMs ?? endMs;
    yield { name: "invoke_agent", kind: "internal", attributes, ...this.#root, startMs, endMs };
    return endMs;
  }

  async *#operations(operations: Operations, to: number): AsyncGenerator<Operation, void> {
    const log = this.#log;
    const from = (log.info.parent?.seq ?? 0) + 1;
    if (from > 1)
      for await (const event of eventsIn(log, { to: from - 1, types: ["session.configured"] })) operations.take(event);
    for await (const event of eventsIn(log, { from, to })) {
      const isOwnRequest = event.type === "model.requested" && event.session === log.uid && !event.erased;
      if (isOwnRequest && this.#options.content) await this.#reproduce(event.seq, to);
      yield* operations.take(event);
    }
    yield* operations.rest();
  }

  async #reproduce(seq: number, to: number): Promise<void> {
    const source = this.#source;
    this.#bodies ??= source.requestsOf(source.engine.reader(this.#log), { from: seq, to });
    const { value } = await this.#bodies.next();
    if (value?.error) throw value.error;
    if (value?.text !== undefined) this.#texts.set(value.seq, value.text);
  }

  #describe(operation: Operation): SpanDescription {
    const mask = this.#options.content ? this.#options.mask : undefined;
    if (operation.type === "tool") return describeTool(operation, mask);
    const description = describeRequest(operation, mask);
    return { ...description, attributes: { ...description.attributes, ...(mask && this.#input(operation, mask)) } };
  }

  #input({ requested, added }: RequestOperation, mask: Mask): Attributes | undefined {
    if (!requested) return added && { ...inputAttributes(added, mask), "runledger.input.partial": true };
    const text = this.#texts.get(requested.seq);
    this.#texts.delete(requested.seq);
    const input = text === undefined ? undefined : inputOf(requested.payload.dialect, parseExact(text));
    return input && inputAttributes(input, mask);
  }

  #idsOf(operation: Operation): SpanIds {
    const { trace, id } = operation;
    const spanId = trace?.spanId ?? derivedId("span", id);
    const ids = trace ? { ...trace, spanId } : { traceId: this.#root.traceId, spanId, parentSpanId: this.#root.spanId };
    if (!trace) this.#useRoot();
    if (operation.type === "tool") this.#runs.set(operation.key, ids);
    return ids;
  }

  #useRoot(): void {
    this.#isRootUsed = true;
    if (this.#spawner) this.#spawner.#useRoot();
  }
}
