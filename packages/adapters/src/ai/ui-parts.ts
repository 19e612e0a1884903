// A stored message as the parts of a `UIMessage`.
import type { Placed } from "@runledger/agent";
import { NO_RESULT } from "@runledger/context";
import { idempotencyKeyOf, type SessionReader } from "@runledger/engine";
import {
  asBuffer,
  type CallPart,
  type CallRef,
  type JsonObject,
  type Native,
  type OpaquePart,
  type Part,
  partsOf,
  spokenText,
} from "@runledger/events";
import { objectOf, parseJson } from "@runledger/formats";
import { type CallFacts, callsIn, type Page } from "./ui-turns.ts";
import type { UIPart } from "./ui-types.ts";

/** A part, and for a call the ids of the events that hold it and its result. */
export interface Shown {
  part: UIPart;
  stepId?: string;
  resultId?: string;
}

export interface Showing {
  reader: SessionReader;
  page: Page;
  onError(text: string): string;
}

export async function partsOfStep(step: Placed, showing: Showing): Promise<Shown[]> {
  const { message } = step;
  const isAnswer = message.type === "model.responded";
  const parts = partsOf<Part>(message.payload.content);
  const calls = callsIn(step);
  const isRead = (part: Part): boolean => part.type === "call" && part.name === showing.page.readTools.get(message.id);
  // The caller never saw a round that only called Read.
  if (calls.length > 0 && parts.filter(isRead).length === calls.length) return [];

  const shown: Shown[] = isAnswer ? [{ part: { type: "step-start" } }] : [];
  for (const part of parts) {
    if (part.type === "call") {
      const call = calls.shift() as CallRef;
      if (!isRead(part)) shown.push(await toolPart(part, call, step.revised !== undefined, showing));
    } else if (part.type === "opaque") addOpaque(shown, part);
    else if (part.type === "text" || part.type === "reasoning")
      shown.push({
        part: { type: part.type, text: part.text, ...metadataOf(part), ...(isAnswer && { state: "done" }) },
      });
    else {
      const { mediaType = "image/*", filename } = part;
      const url = part.type === "url" ? part.url : `data:${mediaType};base64,${await base64Of(part, step, showing)}`;
      shown.push({ part: { type: "file", mediaType, ...(filename && { filename }), url, ...metadataOf(part) } });
    }
  }
  return shown;
}

async function base64Of(
  part: Part & { type: "media" },
  { message, revised }: Placed,
  { reader }: Showing,
): Promise<string> {
  return asBuffer(await reader.media(part, (revised ?? message).seq)).toString("base64");
}

function fieldsOf(native: Native | undefined): JsonObject {
  return native?.dialect === "ai-sdk" ? native.fields : {};
}

/** Signatures and item ids, which must go back to the provider with their part. */
function metadataOf({ native }: { native?: Native }, name = "providerMetadata"): JsonObject {
  const { providerOptions } = fieldsOf(native);
  return providerOptions ? { [name]: providerOptions } : {};
}

async function toolPart(part: CallPart, call: CallRef, isRevised: boolean, showing: Showing): Promise<Shown> {
  const facts = showing.page.factsOf(call);
  const written = part.arguments.trim() === "" ? "{}" : part.arguments;
  const input = part.freeform ? part.arguments : (parseJson(written) ?? {});
  const key = idempotencyKeyOf(call);
  const state: Record<string, unknown> = {
    ...(await stateOf(facts, key, showing.page.openStep === call.eventId, showing)),
  };
  // The SDK runs an approved call only if its schema makes `input` of `inputSchemaInput`.
  const parsed = facts.parsedInput === undefined ? undefined : parseJson(facts.parsedInput);
  const isParsed = parsed !== undefined && state.approval !== undefined && !isRevised;
  return {
    part: {
      type: `tool-${part.name}`,
      toolCallId: part.id ?? key,
      input,
      ...metadataOf(part, "callProviderMetadata"),
      ...state,
      ...(isParsed && { input: parsed, approval: { ...objectOf(state.approval), inputSchemaInput: input } }),
    },
    stepId: call.eventId,
    resultId: facts.result?.message.id,
  };
}

async function stateOf(
  { result, isAsked, decision, isStarted }: CallFacts,
  id: string,
  isOpen: boolean,
  showing: Showing,
): Promise<object> {
  const { approved, reason } = decision ?? {};
  const decided = decision && { approval: { id, approved, ...(reason !== undefined && { reason }) } };
  if (!result && isOpen) {
    if (decided) return { state: "approval-responded", ...decided };
    return isAsked ? { state: "approval-requested", approval: { id } } : { state: "input-available" };
  }
  if (approved === false && !isStarted) return { state: "output-denied", ...decided };
  const failed = (errorText: string): object => ({ state: "output-error", errorText, ...(approved && decided) });
  // The SDK refuses a history with an unanswered call in it.
  if (!result) return failed(isStarted ? NO_RESULT.running : NO_RESULT.waiting);
  const { outcome, content, native } = result.message.payload;
  if (outcome === "ok")
    return { state: "output-available", output: await outputOf(result, showing), ...(approved && decided) };
  if (outcome === "unknown") return failed(NO_RESULT.running);
  const text = spokenText(content);
  if (objectOf(fieldsOf(native).output).type === "execution-denied")
    return { state: "output-denied", approval: { id, approved: false, ...(text && { reason: text }) } };
  return failed(outcome === "error" ? showing.onError(text) : NO_RESULT.waiting);
}

/** What the model was shown: a text, a JSON value, or the SDK's form of texts and media. */
async function outputOf(result: NonNullable<CallFacts["result"]>, showing: Showing): Promise<unknown> {
  const { content, native, json } = result.message.payload;
  const { type } = objectOf(fieldsOf(native).output);
  const parts = partsOf(content);
  if (type !== "content" && parts.every((part) => part.type === "text")) {
    const text = spokenText(content);
    const value = type === "json" || json ? parseJson(text) : undefined;
    return value === undefined ? text : value;
  }
  const value: unknown[] = [];
  for (const part of parts) {
    if (part.type === "text") value.push({ type: "text", text: part.text });
    else if (part.type === "opaque") value.push(part.data);
    else if (part.type === "url") value.push({ type: "file-url", url: part.url, mediaType: part.mediaType });
    else value.push({ type: "file-data", data: await base64Of(part, result, showing), mediaType: part.mediaType });
  }
  return { type: "content", value };
}

/** A part that the ledger does not look into, such as a source or a tool that the provider ran. Another dialect's gives its text. */
function addOpaque(shown: Shown[], { dialect, data, text }: OpaquePart): void {
  const { type, providerOptions, ...block } = dialect === "ai-sdk" ? objectOf(data) : {};
  const named = (name: string): object => (providerOptions ? { [name]: providerOptions } : {});
  const { toolCallId } = block;
  const call = shown.findLast(({ part }) => toolCallId !== undefined && part.toolCallId === toolCallId)?.part;
  if (type === "source") {
    const { sourceType, id: sourceId, ...rest } = block;
    shown.push({ part: { type: `source-${sourceType}`, sourceId, ...rest, ...named("providerMetadata") } });
  } else if (type === "custom") {
    shown.push({ part: { type, ...block, ...named("providerMetadata") } });
  } else if (type === "reasoning-file" && typeof block.data === "string") {
    const url = URL.canParse(block.data) ? block.data : `data:${block.mediaType};base64,${block.data}`;
    shown.push({ part: { type, mediaType: block.mediaType, url, ...named("providerMetadata") } });
  } else if (type === "file" && objectOf(block.data).reference) {
    // The model is given only the reference, so the page's own link to the file is not known.
    const { data: held, ...rest } = block;
    shown.push({
      part: { type, ...rest, url: "", providerReference: objectOf(held).reference, ...named("providerMetadata") },
    });
  } else if (type === "tool-call") {
    const { toolName, ...rest } = block;
    shown.push({
      part: { type: `tool-${toolName}`, state: "input-available", ...rest, ...named("callProviderMetadata") },
    });
  } else if (type === "tool-approval-request" && call) {
    Object.assign(call, { state: "approval-requested", approval: { id: block.approvalId } });
  } else if (type === "tool-result" && call) {
    const { type: kind, value } = objectOf(block.output);
    const errorText = typeof value === "string" ? value : JSON.stringify(value);
    const state = String(kind).startsWith("error-")
      ? { state: "output-error", errorText }
      : { state: "output-available", output: value };
    if (call.state === "approval-requested") call.approval = { ...objectOf(call.approval), approved: true };
    Object.assign(call, state, named("resultProviderMetadata"));
  } else if (text !== undefined) shown.push({ part: { type: "text", text } });
}
