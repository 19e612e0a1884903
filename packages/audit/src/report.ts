import type { ErrorCode } from "@runledger/events";
/** Something that a check found wrong. */
export interface Finding {
  session: string;
  seq?: number;
  code: ErrorCode | "checkpoint_unverified" | "projection_mismatch";
  /** The projector whose stored projection is at fault. */
  projector?: string;
  message: string;
}

/** A session that passed. */
export interface Audited {
  session: string;
  /** Its last seq, and its chain hash there. */
  events: number;
  head: string;
  /** How many requests were rendered again. */
  requests?: number;
  /** The seqs of its erased payloads, if it has any, and of the requests among them, which held something erased. */
  erased?: number[];
  unreproducible?: number[];
  /** How far the `head` or the `key` that was given vouches for it. */
  proof?: Proof;
  /** It is an export without payloads, so only its headers were checked. */
  redacted?: true;
}

/** The outcome of `verify` or `rebuild`. */
export interface Report {
  ok: boolean;
  sessions: Audited[];
  findings: Finding[];
}

/** How far a head that was kept elsewhere vouches for a session. Later events have only the chain. */
export interface Proof {
  throughSeq: number;
  /** The key signed that head. */
  signed: boolean;
}

/** `erased` has the types of the erased events, by seq. */
export function erasedSeqs(erased: ReadonlyMap<number, string>): Pick<Audited, "erased" | "unreproducible"> {
  const seqs = [...erased.keys()];
  const unreproducible = seqs.filter((seq) => erased.get(seq) === "model.requested");
  return erased.size > 0 ? { erased: seqs, unreproducible } : {};
}
