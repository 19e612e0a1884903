import { setTimeout as sleep } from "node:timers/promises";
import type { Position } from "@eventstore/db-client";
import { hasCode } from "@runledger/events";
import type { Change, Watch } from "@runledger/ledger";
import { decodeEntry } from "./entries.ts";
import { STREAM } from "./layout.ts";
import { type Incoming, incoming, type Streams } from "./streams.ts";
import { type Item, Subscription } from "./subscription.ts";

/** The feed gives up after this many subscriptions in a row are confirmed and then break with nothing delivered. */
const MAX_BREAKS = 8;

/** `LedgerStore.watch`, as a catch-up subscription to the sessions' streams in `$all`. */
export async function watchAll(streams: Streams, ledgerId: string, { from, signal, deliver }: Watch): Promise<void> {
  const { connection } = streams;
  const prefix = streams.fullName(STREAM.session(""));
  try {
    let position = await resumeAt(streams, ledgerId, from, signal);
    for (let breaks = 0; !signal.aborted; ) {
      const subscription = await Subscription.open(connection, prefix, position, signal);
      try {
        for (let items = await subscription.take(); items.length > 0; items = await subscription.take()) {
          position = items.at(-1)?.position ?? position;
          await deliver(changesOf(items, prefix), position && `${ledgerId}:${position.commit}:${position.prepare}`);
          breaks = 0;
        }
      } finally {
        subscription.close();
      }
      breaks = subscription.failure ? breaks + 1 : 0;
      if (breaks >= MAX_BREAKS) throw connection.unreachable(subscription.failure);
      if (breaks > 0) await sleep(10 * 2 ** breaks, undefined, { signal }).catch(() => undefined);
    }
  } catch (error) {
    if (!signal.aborted || (error !== signal.reason && !hasCode(error, "closed"))) throw error;
  }
}

/** A position from another ledger, or from past the end of a restored backup, would skip events. It is not used. */
async function resumeAt(
  streams: Streams,
  ledgerId: string,
  from: string | undefined,
  signal: AbortSignal,
): Promise<Position | undefined> {
  const [, id, commit, prepare] = /^(.+):(\d{1,19}):(\d{1,19})$/.exec(from ?? "") ?? [];
  if (id !== ledgerId || !commit || !prepare) return undefined;
  const end = await streams.endOfAll(signal);
  return BigInt(commit) <= end ? { commit: BigInt(commit), prepare: BigInt(prepare) } : undefined;
}

function changesOf(items: readonly Item[], prefix: string): Change[] {
  const seqs = new Map<string, number>();
  for (const { event } of items) {
    const seq = event && seqOf(incoming(event));
    if (event && seq !== undefined) seqs.set(event.streamId.slice(prefix.length), seq);
  }
  return [...seqs].map(([uid, seq]) => ({ uid, seq }));
}

function seqOf(event: Incoming): number | undefined {
  try {
    const entry = decodeEntry(event);
    return entry.kind === "mark" ? entry.state && (entry.head?.seq ?? 0) : entry.seq;
  } catch (error) {
    // One damaged session must not stop the feed for all. The error is reported when that session is read.
    if (hasCode(error, "ledger_damaged")) return undefined;
    throw error;
  }
}
