import { isKnown, type Part, type RawEvent, type RuntimeEvent } from "@runledger/events";

const number = (value: number): string => value.toLocaleString("en-US");
const counted = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Whether a stored event's payload is there, and of a type and version that this release knows. */
function isReadable(event: RawEvent): event is RuntimeEvent {
  return !event.erased && isKnown(event);
}

/** What an event says, for the caller to cut to a line. `tool` names the call that it is about. */
export function previewOf(event: RawEvent, tool?: string): string {
  if (!isReadable(event)) return event.erased ? "[erased]" : JSON.stringify(event.payload);
  switch (event.type) {
    case "user.message":
    case "system.message":
    case "model.responded":
      return contentPreview(event.payload.content);
    case "message.revised": {
      const { replaces, content } = event.payload;
      return `${replaces ? `in place of ${replaces}` : "put in"}: ${contentPreview(content)}`;
    }
    case "history.sent": {
      const { pieces } = event.payload;
      const resent = pieces.reduce((sum, each) => sum + (Array.isArray(each) ? each[1] - each[0] : 0), 0);
      return `${counted(pieces.filter((each) => !Array.isArray(each)).length, "new piece")}, ${number(resent)} as before`;
    }
    case "context.revised":
      return Object.entries(event.payload)
        .map(
          ([how, ranges]) => `${how} ${ranges.map(([from, to]) => (from === to ? from : `${from}-${to}`)).join(", ")}`,
        )
        .join("; ");
    case "tool.started": {
      const { name = tool, input } = event.payload;
      if (name === undefined) return JSON.stringify(event.payload);
      return input === undefined ? name : `${name}, given ${input}`;
    }
    case "tool.finished": {
      const { name = "tool", outcome, content, reused, settled } = event.payload;
      const how = `${reused ? ", reused" : ""}${settled ? ", settled" : ""}`;
      return `${tool ?? name} ${outcome}${how}: ${contentPreview(content)}`;
    }
    case "session.configured":
      return Object.entries(event.payload)
        .map(([key, value]) => (typeof value === "number" ? `${key} ${number(value)}` : key))
        .join(", ");
    case "model.requested":
      return `${event.payload.purpose}, ${event.payload.dialect}, ${counted(event.payload.tokens, "token")}`;
    case "model.failed":
      return `${event.payload.kind}: ${event.payload.message}`;
    case "summary.prepared":
      return `through ${event.payload.throughSeq}: ${event.payload.summary}`;
    case "context.pruned":
      return prunePreview(event.payload.items);
    case "context.compacted":
      return `through ${event.payload.throughSeq}, ${event.payload.method}: ${event.payload.summary}`;
    default:
      return JSON.stringify(event.payload);
  }
}

export function prunePreview(items: readonly { reason: string }[]): string {
  return `${counted(items.length, "item")}: ${[...new Set(items.map(({ reason }) => reason))].join(", ")}`;
}

function contentPreview(content: string | readonly Part[]): string {
  if (typeof content === "string") return content;
  const gists = content.map((part) => {
    if (part.type === "text") return part.text;
    if (part.type === "call") return `→ ${part.name} ${part.arguments}`;
    return `[${"mediaType" in part ? part.mediaType : part.type}]`;
  });
  return gists.join(" ");
}
