import type { EventType, Payload } from "./catalogue.ts";
import { callsOf } from "./parts.ts";

// Nothing here may hold users' text or a hash of it: this is what outlives an erasure.
const STRUCTURES: { [T in EventType]?: (payload: Payload<T>) => object } = {
  "session.started": ({ forkedFrom, spawnedBy }) => ({ forkedFrom, spawnedBy }),
  "user.message": ({ origin }) => ({ origin }),
  "model.requested": ({ purpose, position }) => ({ purpose, position }),
  "model.responded": ({ content, purpose, request, stopReason }) => ({
    calls: callsOf(content).length || undefined,
    purpose,
    request,
    stopReason,
  }),
  "model.failed": ({ kind, request }) => ({ kind, request }),
  "tool.started": ({ call }) => ({ call }),
  "tool.finished": ({ call, outcome }) => ({ call, outcome }),
  "approval.requested": ({ call }) => ({ call }),
  "approval.resolved": ({ call, approved }) => ({ call, approved }),
  "context.pruned": ({ items }) => ({ items: items.map(({ seq, reason }) => ({ seq, reason })) }),
  "context.compacted": ({ fromSeq, throughSeq, predecessor, reason, method }) => ({
    fromSeq,
    throughSeq,
    predecessor,
    reason,
    method,
  }),
  "context.pinned": ({ seq }) => ({ seq }),
  "context.excluded": ({ seq }) => ({ seq }),
  "context.rewound": ({ toSeq }) => ({ toSeq }),
  "context.reverted": ({ seq }) => ({ seq }),
  "payload.erased": ({ eventId, seq }) => ({ eventId, seq }),
};

/** The header's `structure` for a payload, or `undefined` where it has none. */
export function structureOf<T extends EventType>(type: T, payload: Payload<T>): string | undefined {
  const text = JSON.stringify(STRUCTURES[type]?.(payload) ?? {});
  return text === "{}" ? undefined : text;
}
