import { createHmac, randomUUID } from "node:crypto";
import { encodeText, RunledgerError, sha256 } from "@runledger/events";
import * as z from "zod";
import { EMPTY, parse, type Streams } from "./streams.ts";

const LAYOUT_VERSION = 1;

/** Every stream of a ledger. Users' text enters a name only as a hash. */
export const STREAM = {
  ledger: "ledger",
  catalogue: "catalogue",
  pendingOperations: "chores",
  session: (uid: string) => `session-${uid}`,
  forks: (uid: string) => `forks-${uid}`,
  name: (name: string) => `name-${sha256(encodeText(name))}`,
  chunks: (uid: string, life: number) => `chunks-${uid}-${life}`,
  key: (tag: string) => `key-${tag}`,
  media: (tag: string) => `media-${tag}`,
} as const;

/**
 * A salted hash of an idempotency key or a media digest, for use in a stream's name. Names survive a scavenge, but the
 * salt does not, so they reveal nothing about a deleted session.
 */
export function tagOf(salt: string, text: string): string {
  return createHmac("sha256", salt).update(encodeText(text)).digest("hex");
}

/** Checks that the server has a ledger that this release can read, or makes one. Gives the ledger's id. */
export async function openLayout(streams: Streams, create: boolean): Promise<string> {
  let event = await streams.last(STREAM.ledger);
  if (!event && create) {
    const data = { version: LAYOUT_VERSION, id: randomUUID() };
    await streams.appendAt(STREAM.ledger, EMPTY, [{ type: "layout", data }]);
    event = await streams.last(STREAM.ledger);
  }
  const { hosts, prefix } = streams.connection.location;
  const where = `with the prefix ${prefix} in EventStoreDB at ${hosts}`;
  if (!event) throw new RunledgerError("store_not_found", `There is no ledger ${where}. Check the URL.`);
  const { version } = parse(z.object({ version: z.int() }), event);
  if (version > LAYOUT_VERSION) {
    throw new RunledgerError(
      "unsupported_format",
      `The ledger ${where} has layout ${version}, and this release reads up to ${LAYOUT_VERSION}. Upgrade runledger.`,
    );
  }
  return parse(z.object({ id: z.uuid() }), event).id;
}
