import * as z from "zod";
import { STREAM, tagOf } from "./layout.ts";
import { entriesOf } from "./read.ts";
import type { Existing } from "./sessions.ts";
import { parse, type Streams } from "./streams.ts";

// Each key has a stream of hints, written ahead of the append that uses it. So a used key always has a hint, and the
// hint of an append that crashed or lost its race is found out by the record that it points to.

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
