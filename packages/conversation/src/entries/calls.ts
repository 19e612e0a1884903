import { type CallPart, type EventOf, type RuntimeEvent, spokenText } from "@runledger/events";
import type { Outline } from "../outline.ts";
import type { Block, Flag } from "../schemas.ts";
import { counted, lineCount, lineOf, number } from "../words.ts";
import { argumentBlocks, argumentsOf, summaryOf } from "./arguments.ts";
import { contentBlocks, type Draft, labelled, textBlock } from "./blocks.ts";
import { linesOf, reportsFailure } from "./edits.ts";

/** What an entry depends on besides its own event. */
export interface Setting {
  outline: Outline;
  /** The agent's working folder. */
  folder: string | undefined;
}

export const ERASED: Flag = { text: "erased", tone: "warn" };
const OUTCOMES: Record<string, Flag> = {
  error: { text: "error", tone: "bad" },
  unknown: { text: "outcome unknown", tone: "warn" },
  "not-run": { text: "not run", tone: "warn" },
};

/** A call, with its start, approvals and results, which are `followers`. */
export function callDraft(answer: RuntimeEvent, call: CallPart, followers: RuntimeEvent[], setting: Setting): Draft {
  const written = argumentsOf(call.name, call.arguments);
  const { name = call.name, input = call.arguments } =
    followers.findLast((each) => each.type === "tool.started")?.payload ?? {};
  const given = name === call.name && input === call.arguments ? written : argumentsOf(name, input);
  const result = followers.findLast((each) => each.type === "tool.finished");
  const outcome = result?.payload.outcome;
  const text = result ? spokenText(result.payload.content) : "";
  const isRejected = given.edits.length > 0 && outcome === "ok" && reportsFailure(text);
  const isDenied = followers.findLast((each) => each.type === "approval.resolved")?.payload.approved === false;
  const hasFailed = isRejected || outcome === "error" || outcome === "not-run" || (isDenied && !result);
  const edits = hasFailed ? [] : given.edits;
  const flags = [
    answer.erased && { ...ERASED, text: "call erased" },
    call.redacted && { text: "redacted" },
    isDenied && { text: "denied", tone: "bad" as const },
    isRejected && { text: "not applied", tone: "bad" as const },
    ...(result ? resultFlags(result, setting) : [!isDenied && waiting(followers)]),
  ];
  return {
    kind: "call",
    title: answer.erased ? "Tool call" : lineOf(name),
    ...(!answer.erased && summaryOf(given, setting.folder)),
    note:
      edits.length > 0
        ? `+${number(linesOf(edits, "added"))} −${number(linesOf(edits, "removed"))}`
        : result && sizeOf(result, text),
    flags: flags.flatMap((flag) => flag || []),
    folded: true,
    edits,
    unconfirmed: outcome === "ok" ? undefined : true,
    blocks: () => [
      ...(answer.erased ? [] : argumentBlocks(answer.seq, written)),
      ...followers.flatMap((each) => followerBlocks(each, call.name)),
    ],
  };
}

/** A start, an approval or a result whose call is not in the session, or cannot be read. */
export function strayDraft(event: RuntimeEvent, setting: Setting): Draft {
  const blocks = (): Block[] => followerBlocks(event, "");
  if (event.type !== "tool.finished")
    return { kind: "call", title: event.type, summary: "Its call cannot be read", folded: true, blocks };
  const text = event.erased ? "" : spokenText(event.payload.content);
  return {
    kind: "call",
    title: lineOf(event.payload.name ?? "Result"),
    summary: lineOf(text),
    note: sizeOf(event, text),
    flags: [{ text: "without its call" }, ...resultFlags(event, setting).flatMap((flag) => flag || [])],
    folded: true,
    blocks,
  };
}

function waiting(followers: readonly RuntimeEvent[]): Flag {
  const last = followers.at(-1)?.type;
  if (last === "approval.requested") return { text: "waits for approval", tone: "warn" };
  return last === "tool.started" ? { text: "started, no outcome", tone: "warn" } : { text: "no result" };
}

function resultFlags(result: EventOf<"tool.finished">, { outline }: Setting): (Flag | false | undefined)[] {
  const { outcome, settled, reused } = result.payload;
  return [
    OUTCOMES[outcome],
    settled && { text: "settled", tone: "info" },
    reused && { text: "reused" },
    result.erased && { ...ERASED, text: "result erased" },
    outline.isPruned(result.seq) && { text: "pruned" },
    outline.removalOf(result.seq) === "excluded" && { text: "result excluded", tone: "warn" },
  ];
}

function sizeOf({ erased, payload: { content } }: EventOf<"tool.finished">, text: string): string | undefined {
  if (erased) return undefined;
  const media = typeof content === "string" ? [] : content.filter((part) => part.type === "media");
  if (media.length === 0) return text ? counted(lineCount(text), "line") : undefined;
  return counted(media.length, media.every(({ mediaType }) => mediaType.startsWith("image/")) ? "image" : "file");
}

function followerBlocks(event: RuntimeEvent, tool: string): Block[] {
  const { seq } = event;
  const by = event.actor === undefined ? "" : ` by ${lineOf(event.actor)}`;
  const field = (label: string, text = ""): Block[] => [
    textBlock(seq, "field", event.erased ? "(erased)" : text, label),
  ];
  switch (event.type) {
    case "tool.started": {
      const { name, input } = event.payload;
      const given = input === undefined ? [] : argumentBlocks(seq, argumentsOf(name ?? tool, input));
      return name === undefined && input === undefined ? [] : [...field("Run as", name ?? tool), ...given];
    }
    case "approval.requested":
      return field("Approval requested", event.payload.reason);
    case "approval.resolved":
      return field(`${event.payload.approved ? "Approved" : "Denied"}${by}`, event.payload.reason);
    case "tool.finished": {
      const { outcome, settled, content } = event.payload;
      const label = `Result${outcome === "ok" ? "" : ` (${outcome})`}${settled ? `, settled${by}` : ""}`;
      const blocks = event.erased ? [] : labelled(label, contentBlocks(seq, content, "code"));
      return blocks.length > 0 ? blocks : field(label, "(empty)");
    }
    default:
      return [];
  }
}
