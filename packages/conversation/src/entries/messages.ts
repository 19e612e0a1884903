import { type ContentPart, type EventOf, type Part, partsOf, type RuntimeEvent, spokenText } from "@runledger/events";
import { messageTexts } from "@runledger/indexing";
import { callOf } from "../outline.ts";
import type { Block, Flag } from "../schemas.ts";
import { lineOf } from "../words.ts";
import { argumentBlocks, argumentsOf } from "./arguments.ts";
import { contentBlocks, type Draft, indented, textBlock } from "./blocks.ts";
import { callDraft, ERASED, type Setting } from "./calls.ts";

const STOPS: Record<string, string> = {
  length: "The answer was cut at the output limit",
  overflow: "The answer was cut at the end of the window",
  refusal: "The model refused",
  aborted: "The answer was interrupted",
  error: "The answer ended in an error",
};

/** Something that was in the context, and that nobody said. It is folded to its first line. */
function aside(title: string, text: string, blocks: () => Block[]): Draft {
  return { kind: "aside", title, summary: lineOf(text), folded: true, blocks };
}

function erasedMessage(kind: Draft["kind"], title: string): Draft {
  return { kind, title, summary: "This message was erased.", flags: [ERASED] };
}

export function promptDraft(event: EventOf<"user.message" | "system.message">): Draft {
  const { seq, type, payload } = event;
  const isInjected = type === "user.message" && event.payload.origin === "injected";
  const title = type === "system.message" ? "System" : isInjected ? "Injected" : "User";
  const kind = title === "User" ? "user" : "aside";
  if (event.erased) return erasedMessage(kind, title);
  const blocks = (): Block[] => contentBlocks(seq, payload.content, "prose");
  if (kind === "aside") return aside(title, spokenText(payload.content), blocks);
  const flags: Flag[] = "repeats" in payload && payload.repeats ? [{ text: "sent again" }] : [];
  return { kind, title, note: event.actor && lineOf(event.actor), flags, blocks };
}

/** An answer's reasoning, words and calls, in the order that the model gave them. */
export function answerDrafts(event: EventOf<"model.responded">, followers: RuntimeEvent[], setting: Setting): Draft[] {
  const { seq, payload } = event;
  const drafts: Draft[] = event.erased ? [erasedMessage("assistant", "Assistant")] : [];
  const model = payload.origin?.model;
  let calls = 0;
  let said: ContentPart[] | undefined;
  for (const part of partsOf(payload.content)) {
    if (part.type === "call") {
      const call = calls++;
      const own = followers.filter((each) => callOf(each)?.index === call);
      drafts.push({ ...callDraft(event, part, own, setting), call });
    } else if (event.erased || ("text" in part && part.type !== "opaque" && part.text.trim() === "")) continue;
    else if (part.type === "reasoning")
      drafts.push(aside("Reasoning", part.text, () => [textBlock(seq, "prose", part.text)]));
    else if (part.type === "opaque")
      drafts.push(aside("Provider", part.text ?? indented(part.data), () => contentBlocks(seq, [part], "code")));
    else if (said && drafts.at(-1)?.kind === "assistant") said.push(part);
    else {
      const parts = [part];
      said = parts;
      const blocks = (): Block[] => contentBlocks(seq, joined(parts), "prose");
      drafts.push({ kind: "assistant", title: "Assistant", note: model && lineOf(model), blocks });
    }
  }
  const stop = STOPS[payload.stopReason ?? ""];
  return stop ? [...drafts, { kind: "failure", title: stop }] : drafts;
}

/** A provider splits one sentence into several parts where it cites a source. */
function joined(parts: readonly ContentPart[]): ContentPart[] {
  const result: ContentPart[] = [];
  for (const part of parts) {
    const last = result.at(-1);
    if (last?.type === "text" && part.type === "text") result.splice(-1, 1, { ...last, text: last.text + part.text });
    else result.push(part);
  }
  return result;
}

/** What the user said in a request that was forwarded untouched is in no event but this. */
export function unfittedDrafts({ seq, erased, payload: { unfitted } }: EventOf<"model.requested">): Draft[] {
  if (!unfitted) return [];
  if (erased) return [erasedMessage("aside", "Sent")];
  const texts = messageTexts(unfitted.body);
  return [aside("Sent", texts.at(-1) ?? "", () => texts.map((text) => textBlock(seq, "prose", text)))];
}

export function revisionDraft({ seq, erased, payload }: EventOf<"message.revised">): Draft {
  const { role, replaces, before, content } = payload;
  const title = `The caller ${replaces ? "reworded" : "inserted"} ${role === "assistant" ? "an" : "a"} ${role} message`;
  const blocksOf = (part: Part): Block[] => {
    if (part.type === "reasoning") return [textBlock(seq, "prose", part.text, "Reasoning")];
    if (part.type !== "call") return contentBlocks(seq, [part], role === "tool" ? "code" : "prose");
    return [textBlock(seq, "field", part.name, "Call"), ...argumentBlocks(seq, argumentsOf(part.name, part.arguments))];
  };
  const draft = erased
    ? erasedMessage("mark", title)
    : aside(title, spokenText(content), () => partsOf(content).flatMap(blocksOf));
  return { ...draft, kind: "mark", target: replaces ?? before };
}

export function settingsDrafts({ seq, erased, payload }: EventOf<"session.configured">): Draft[] {
  if (erased) return [{ kind: "aside", title: "Settings", flags: [ERASED] }];
  const { system, tools, ...rest } = payload;
  const drafts: Draft[] = [];
  if (system) drafts.push(aside("System prompt", spokenText(system), () => contentBlocks(seq, system, "prose")));
  if (tools?.length) {
    const names = tools.map(({ name }) => name ?? "unnamed").join(", ");
    drafts.push(aside("Tools", names, () => [textBlock(seq, "code", indented(tools))]));
  }
  if (Object.keys(rest).length > 0) drafts.push(dataDraft(seq, "Settings", rest));
  return drafts;
}

export function dataDraft(seq: number, title: string, data: unknown): Draft {
  const text = indented(data);
  if (text === "") return { kind: "aside", title: lineOf(title) };
  return aside(lineOf(title), text.replaceAll("\n", " · "), () => [textBlock(seq, "code", text)]);
}
