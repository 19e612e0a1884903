import { isMessageType, type RuntimeEvent } from "@runledger/events";
import { isUnreadable, type Reading, timeOf } from "../read.ts";
import type { Block, Entry } from "../schemas.ts";
import type { Draft } from "./blocks.ts";
import { ERASED, type Setting, strayDraft } from "./calls.ts";
import { markDraft } from "./marks.ts";
import { answerDrafts, dataDraft, promptDraft, revisionDraft, settingsDrafts, unfittedDrafts } from "./messages.ts";

/** An entry whose blocks are whole, and are made only if they are wanted. */
export interface LazyEntry extends Pick<Draft, "edits" | "unconfirmed"> {
  entry: Omit<Entry, "blocks">;
  blocks(): Block[];
}

/** What one event shows. `followers` are the starts, approvals and results of its calls. */
export function entriesOf(reading: Reading, followers: RuntimeEvent[], setting: Setting): LazyEntry[] {
  const { seq } = reading;
  if (isUnreadable(reading)) {
    const title = reading.type === "damaged" ? "This event is damaged" : "This event is from a newer release";
    return [{ entry: { seq, part: 0, kind: "damaged", title, summary: reading.problem, flags: [] }, blocks: () => [] }];
  }
  const removal = isMessageType(reading.type) ? setting.outline.removalOf(seq) : undefined;
  return draftsOf(reading, followers, setting).map(({ blocks = () => [], edits, unconfirmed, ...draft }, part) => {
    const flags = [...(draft.flags ?? []), ...(removal ? [{ text: removal, tone: "warn" as const }] : [])];
    const entry = { seq, part, time: timeOf(reading), ...draft, flags, removed: removal && (true as const) };
    return { entry, blocks, edits, unconfirmed };
  });
}

function draftsOf(event: RuntimeEvent, followers: RuntimeEvent[], setting: Setting): Draft[] {
  switch (event.type) {
    case "user.message":
    case "system.message":
      return [promptDraft(event)];
    case "model.responded":
      return event.payload.purpose === "summary" ? [] : answerDrafts(event, followers, setting);
    case "tool.started":
    case "tool.finished":
    case "approval.requested":
    case "approval.resolved":
      return setting.outline.ownerOf(event.seq) ? [] : [strayDraft(event, setting)];
    case "message.revised":
      return [revisionDraft(event)];
    case "session.configured":
      return settingsDrafts(event);
    case "session.started":
      return event.payload.forkedFrom ? [{ kind: "mark", title: "Forked here: what is above is inherited" }] : [];
    case "custom":
      if (event.erased) return [{ kind: "aside", title: "Custom event", flags: [ERASED] }];
      // An import keeps the other program's bookkeeping as custom events, of which only errors are worth a line.
      if (event.imported && !/error/i.test(event.payload.name)) return [];
      return [dataDraft(event.seq, event.payload.name, event.payload.data)];
    case "session.described":
      return event.erased ? [] : [dataDraft(event.seq, "Described", event.payload)];
    case "model.requested":
      return unfittedDrafts(event);
    case "history.sent":
    case "summary.prepared":
      return [];
    default:
      return [markDraft(event, setting.outline.standing)];
  }
}
