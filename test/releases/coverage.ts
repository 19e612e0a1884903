// What the newest fixtures must hold, so that a later release cannot stop reading it unnoticed.
import { DIALECTS, PAYLOADS } from "@runledger/events";

/** Paths into the payloads of each type. One with `=` must have that value. */
const FIELDS = {
  "session.started": ["metadata", "forkedFrom", "spawnedBy.call", "thread"],
  "user.message": ["origin", "repeats", "messageId"],
  "message.revised": ["role=user", "role=tool", "replaces"],
  "history.sent": DIALECTS.map((dialect) => `dialect=${dialect}`),
  "model.requested": [
    ...DIALECTS.map((dialect) => `dialect=${dialect}`),
    ...["frame", "supplied", "readTool", "markers", "requestId"].map((field) => `caller.${field}`),
    ...["summary.chunk", "summary.extension", "unfitted.requestId", "withheld", "experiment", "trace.spanId"],
  ],
  "model.responded": ["usage", "purpose=summary", "messageId"],
  "model.failed": ["kind=unavailable", "kind=media"],
  "tool.started": ["repeats", "trace.parentSpanId"],
  "tool.finished": ["reused", "settled", "json", "errorName", "outcome=unknown"],
  "approval.requested": ["via"],
  "context.compacted": [
    ...["summary", "native", "model-free", "client"].map((method) => `method=${method}`),
    ...["reason=price", "summarySeq", "quotes", "decisions", "steps", "terms"],
  ],
  "context.rewound": ["withdrawn"],
  "context.revised": ["omitted", "restored"],
  "payload.erased": ["derived", "fingerprint"],
  custom: ["name=runledger.ui"],
};

function has(payload, field) {
  const [path, wanted] = field.split("=");
  const value = path.split(".").reduce((outer, key) => outer?.[key], payload);
  return wanted ? value === wanted : value !== undefined;
}

/** The types and fields that none of `events` has. */
export const missingFrom = (events) =>
  Object.keys(PAYLOADS).flatMap((type) => {
    const payloads = events.filter((event) => event.type === type && !event.erased).map(({ payload }) => payload);
    if (payloads.length === 0) return type;
    const missing = (FIELDS[type] ?? []).filter((field) => !payloads.some((payload) => has(payload, field)));
    return missing.map((field) => `${type}: ${field}`);
  });
