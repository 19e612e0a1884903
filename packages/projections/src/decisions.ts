// Which decisions about the context still stand. Everything that depends on an undo asks `standingOf`.
import type { EventOf, RuntimeEvent } from "@runledger/events";
import { eventsIn } from "@runledger/ledger";
import type { Source } from "./projector.ts";

/** A recorded choice about the context. `target` is the seq it names: for a checkpoint, the last that it covers. */
export interface Decision {
  seq: number;
  /**
   * `unverified` and `erased` are checkpoints that can never apply. `revised` is a caller's change to its own history;
   * the checkpoints that it invalidates are reverted in the same batch.
   */
  kind:
    | "compacted"
    | "unverified"
    | "erased"
    | "pruned"
    | "pinned"
    | "excluded"
    | "rewound"
    | "reverted"
    | "erasure"
    | "revised";
  target: number;
}

/** Why a checkpoint no longer applies. */
export type Lapse = "unverified" | "reverted" | "excluded" | "rewound" | "erased";

/** A rewind or an exclusion, recorded at `seq`, and the range of seqs that it takes out of the conversation. */
export interface Removal {
  seq: number;
  kind: "rewound" | "excluded";
  range: [from: number, to: number];
}

export interface Standing {
  /** The rewinds and exclusions that have not been undone, oldest first. */
  removals: Removal[];
  /** For each seq that a revert names, the seq of the first such revert. */
  revertedAt: Map<number, number>;
  /** The decisions that were reverted, by seq. */
  undone: Map<number, Decision>;
  /** The checkpoints that no longer apply, by seq. */
  lapsed: Map<number, Lapse>;
  /** The newest checkpoint that has not lapsed. */
  inForce: Decision | undefined;
}

export const DECISION_TYPES = [
  "context.compacted",
  "context.pruned",
  "context.pinned",
  "context.excluded",
  "context.rewound",
  "context.reverted",
  "context.revised",
  "message.revised",
  "payload.erased",
] as const;

export type DecisionEvent = EventOf<(typeof DECISION_TYPES)[number]>;

export function isDecision(event: RuntimeEvent): event is DecisionEvent {
  return DECISION_TYPES.some((type) => type === event.type);
}

/** A checkpoint is checked against the chain of original events, so no later prune can make it fail. */
export async function isVerified(
  event: EventOf<"context.compacted">,
  source: Pick<Source, "hashAt">,
): Promise<boolean> {
  const { seq, erased, payload } = event;
  return !erased && payload.throughSeq < seq && (await source.hashAt(payload.throughSeq)) === payload.sourceHash;
}

export async function decisionOf(event: DecisionEvent, source: Pick<Source, "hashAt">): Promise<Decision> {
  const { seq } = event;
  switch (event.type) {
    case "message.revised":
    case "context.revised":
      return { seq, kind: "revised", target: 0 };
    case "context.compacted":
      // A client's own checkpoint says why its history changed. The revisions beside it make the change.
      if (event.payload.method === "client") return { seq, kind: "revised", target: 0 };
      return {
        seq,
        kind: event.erased ? "erased" : (await isVerified(event, source)) ? "compacted" : "unverified",
        target: event.payload.throughSeq,
      };
    case "context.pruned":
      return { seq, kind: "pruned", target: 0 };
    case "context.pinned":
      return { seq, kind: "pinned", target: event.payload.seq };
    case "context.excluded":
      return { seq, kind: "excluded", target: event.payload.seq };
    case "context.rewound":
      return { seq, kind: "rewound", target: event.payload.toSeq };
    case "context.reverted":
      return { seq, kind: "reverted", target: event.payload.seq };
    case "payload.erased":
      return { seq, kind: "erasure", target: event.payload.seq };
  }
}

/** Works out which of a session's decisions, given in order, still hold. */
export function standingOf(decisions: readonly Decision[]): Standing {
  const bySeq = new Map(decisions.map((decision) => [decision.seq, decision]));
  const undone = new Map<number, Decision>();
  const revertedAt = new Map<number, number>();
  for (const { kind, seq, target } of decisions) {
    if (kind !== "reverted" || target >= seq || revertedAt.has(target)) continue;
    revertedAt.set(target, seq);
    const named = bySeq.get(target);
    if (named && named.kind !== "reverted" && named.kind !== "erasure" && named.kind !== "revised")
      undone.set(target, named);
  }

  const removals: Removal[] = [];
  const lapsed = new Map<number, Lapse>();
  let inForce: Decision | undefined;
  // Walking backwards, this is the earliest event that any later decision has taken away.
  let taken: { from: number; by: Lapse } | undefined;
  for (const decision of decisions.toReversed()) {
    const { kind, seq, target } = decision;
    if (kind === "unverified" || kind === "erased") lapsed.set(seq, kind);
    else if (kind === "compacted") {
      if (undone.has(seq)) lapsed.set(seq, "reverted");
      else if (taken && taken.from <= target) lapsed.set(seq, taken.by);
      else inForce ??= decision;
    } else if ((kind === "excluded" || kind === "rewound") && !undone.has(seq)) {
      const from = kind === "rewound" ? target + 1 : target;
      if (!taken || from < taken.from) taken = { from, by: kind };
      if (target < seq) removals.push({ seq, kind, range: [from, kind === "rewound" ? seq : from] });
    }
  }
  return { removals: removals.reverse(), revertedAt, undone, lapsed, inForce };
}

/** {@link standingOf} for the rewinds, exclusions and reverts in a range. It reads no prunes or checkpoints. */
export async function readRemovals(
  source: Source,
  range: { from?: number; to?: number },
): Promise<Pick<Standing, "removals" | "revertedAt">> {
  const types = ["context.rewound", "context.excluded", "context.reverted"] as const;
  const decisions: Decision[] = [];
  for await (const event of eventsIn(source, { ...range, types })) {
    if (isDecision(event)) decisions.push(await decisionOf(event, source));
  }
  return standingOf(decisions);
}
