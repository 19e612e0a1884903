import canonicalize from "canonicalize";
import { sha256 } from "./bytes.ts";
import type { Header } from "./event.ts";
import { GENESIS_HASH } from "./ids.ts";

/** The last event of a session, or of what has been read of it. */
export interface Position {
  seq: number;
  hash: string;
}

export const START: Position = Object.freeze({ seq: 0, hash: GENESIS_HASH });

/** SHA-256 of the header's RFC 8785 form. */
export function hashHeader(header: Header): string {
  // Callers pass whole events, whose other fields the hash does not cover.
  const covered: Record<keyof Header, unknown> = {
    actor: header.actor,
    batchEnd: header.batchEnd,
    causedBy: header.causedBy,
    digest: header.digest,
    format: header.format,
    id: header.id,
    ignorable: header.ignorable,
    imported: header.imported,
    key: header.key,
    prev: header.prev,
    seq: header.seq,
    session: header.session,
    sourceTime: header.sourceTime,
    structure: header.structure,
    time: header.time,
    type: header.type,
    version: header.version,
  };
  // Stay on canonicalize 3: later versions throw on a lone surrogate, which a damaged export may hold.
  return sha256(canonicalize(covered) as string);
}
