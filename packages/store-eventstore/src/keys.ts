import * as z from "zod";
import { STREAM, tagOf } from "./layout.ts";
import { entriesOf } from "./read.ts";
import type { Existing } from "./sessions.ts";
import { parse, type Streams } from "./streams.ts";

// Each idempotency key has a stream of hints: the seqs at which an append was about to use it. A hint is written before
// the append, so a used key always has one. The hint of an append that crashed or lost its race is ignored, because the
// record at that seq does not carry the key.

const hint = z.object({ seq: z.int() });

export async function hintKey(streams: Streams, keyTag: string, seq: number): Promise<void> {
  await streams.add(STREAM.key(keyTag), { type: "hint", data: { seq } });
}

/** The seq of the record that carries the key, among those up to `tail`. */
export async function findKey(streams: Streams, tail: Existing, key: string): Promise<number | undefined> {
  const keyTag = tagOf(tail.state.salt, key);
  const seqs = new Set<number>();
  for await (const event of streams.scan(STREAM.key(keyTag))) seqs.add(parse(hint, event).seq);
  for (const seq of [...seqs].reverse()) {
    for await (const entry of entriesOf(streams, tail, { from: seq, to: seq })) if (entry.keyTag === keyTag) return seq;
  }
  return undefined;
}
