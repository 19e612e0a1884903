import { isJsonObject, type Json, type JsonObject, type StopReason, type Usage } from "@runledger/events";
import { objectOf } from "../../json.ts";
import { objectAt, stringAt } from "../../parsing/fields.ts";
import type { Place } from "../entry.ts";
import { kindOf, optionalCount, optionalText, placeOf, type Reader } from "../reader.ts";
import type { Thread } from "../thread.ts";
import type { Transcript } from "../transcript.ts";
import { dialectOf, parseContent, parseReply, splitCallId } from "./blocks.ts";

const STOP_REASONS = new Map<Json, StopReason>([
  ["stop", "end"],
  ["toolUse", "calls"],
  ["length", "length"],
  ["aborted", "aborted"],
  ["error", "error"],
]);

export function isPiRecord(record: JsonObject): boolean {
  if (record.type === "session") return typeof record.id === "string";
  return record.type === "message" && isJsonObject(record.message) && typeof record.message.role === "string";
}

/** pi's session files: a line of entries in version 1, and a tree from version 2 on. */
export class PiReader implements Reader {
  readonly #transcript: Transcript;
  readonly #thread: Thread;
  /** By an entry's id, or its index where it has none: where the conversation stood before and after it. */
  readonly #before = new Map<string, number>();
  readonly #after = new Map<string, number>();

  constructor(transcript: Transcript) {
    this.#transcript = transcript;
    this.#thread = transcript.main;
  }

  read(record: JsonObject, line: number, index: number): void {
    if (record.type === "session") {
      this.#header(record);
      return;
    }
    const place = placeOf(record, line);
    const { id, parentId } = record;
    const known = typeof parentId === "string" ? this.#after.get(parentId) : undefined;
    const parent = parentId === null ? 0 : (known ?? this.#thread.head);
    const write = this.#parse(record, place, parent);
    this.#thread.moveTo(parent, place);
    write();
    this.#before.set(typeof id === "string" ? id : `#${index}`, parent);
    if (typeof id === "string") this.#after.set(id, this.#thread.head);
  }

  #header({ id, cwd, version, branchedFrom, parentSession, timestamp }: JsonObject): void {
    if (this.#transcript.id !== undefined) {
      this.#transcript.skip("session");
      return;
    }
    this.#transcript.id = optionalText(id);
    const origin = optionalText(parentSession ?? branchedFrom);
    this.#transcript.metadata = {
      cwd: optionalText(cwd),
      version: optionalCount(version),
      branchedFrom: origin,
      branchedAt: origin && optionalText(timestamp),
    };
  }

  /** Checks an entry, and returns what writes it, so that a bad one changes nothing. */
  #parse(record: JsonObject, place: Place, parent: number): () => void {
    switch (record.type) {
      case "message":
        return this.#parseMessage(objectAt(record.message, "message"), place);
      case "custom_message":
        return this.#injected(record.content, "content", place);
      case "branch_summary":
        return this.#injected(stringAt(record.summary, "summary"), "summary", place);
      case "custom":
        return this.#custom("pi.custom", { customType: record.customType, data: record.data }, place);
      case "compaction": {
        const { readFiles, modifiedFiles } = objectOf(record.details);
        const files = [readFiles, modifiedFiles].flat().filter((file) => typeof file === "string");
        const payload = {
          summary: stringAt(record.summary, "summary"),
          files: files.length > 0 ? files : undefined,
          tokensBefore: optionalCount(record.tokensBefore),
        };
        // Where the first kept entry is the compaction itself, or is missing, nothing is kept.
        const firstKept = optionalText(record.firstKeptEntryId) ?? `#${optionalCount(record.firstKeptEntryIndex)}`;
        const through = Math.min(this.#before.get(firstKept) ?? parent, parent);
        return () => this.#thread.compact({ payload, through }, place);
      }
      default:
        return () => this.#transcript.skip(kindOf(record.type));
    }
  }

  #parseMessage(message: JsonObject, place: Place): () => void {
    const role = stringAt(message.role, "message.role");
    switch (role) {
      case "user": {
        const content = parseContent(message.content, "message.content", this.#skip);
        return () => this.#thread.message({ role, content }, place);
      }
      case "assistant":
        return this.#parseReply(message, place);
      case "toolResult": {
        const [callId] = splitCallId(stringAt(message.toolCallId, "message.toolCallId"));
        const content = parseContent(message.content, "message.content", this.#skip);
        const name = optionalText(message.toolName);
        const outcome = message.isError === true ? "error" : "ok";
        if (Object.keys(objectOf(message.details)).length > 0) this.#skip("toolResult.details");
        return () => this.#thread.message({ role: "tool", callId, name, outcome, content }, place);
      }
      case "bashExecution":
        if (message.excludeFromContext === true) return this.#custom("pi.bashExecution", message, place);
        return this.#injected(describeCommand(message), "message", place);
      case "custom":
      case "hookMessage":
        return this.#injected(message.content, "message.content", place);
      default:
        return () => this.#skip(kindOf("message", role));
    }
  }

  #parseReply(message: JsonObject, place: Place): () => void {
    const api = dialectOf(optionalText(message.api));
    const reply = {
      content: parseReply(message.content, api, this.#skip),
      usage: usageOf(objectOf(message.usage)),
      stopReason: message.stopReason ? (STOP_REASONS.get(message.stopReason) ?? "other") : undefined,
      origin: { provider: optionalText(message.provider), api, model: optionalText(message.model) },
    };
    const error = optionalText(message.errorMessage);
    return () => {
      this.#thread.reply(reply, place);
      if (error) this.#custom("pi.errorMessage", error, place)();
      this.#thread.release();
    };
  }

  #injected(value: Json | undefined, path: string, place: Place): () => void {
    const content = parseContent(value, path, this.#skip);
    return () => this.#thread.message({ role: "user", content }, place, { injected: true });
  }

  #custom(name: string, data: Json, place: Place): () => void {
    return () => this.#thread.add({ type: "custom", payload: { name, data } }, place);
  }

  readonly #skip = (kind: string): void => this.#transcript.skip(kind);
}

/** pi shows the model a command that the user ran, with its output, as a user message. */
function describeCommand(message: JsonObject): string {
  const { command, output, exitCode, cancelled, truncated, fullOutputPath } = message;
  const lines = [`$ ${stringAt(command, "message.command")}`, optionalText(output) ?? ""];
  if (cancelled === true) lines.push("[cancelled]");
  else if (typeof exitCode === "number" && exitCode !== 0) lines.push(`[exit code ${exitCode}]`);
  if (truncated === true)
    lines.push(`[cut short${typeof fullOutputPath === "string" ? `; see ${fullOutputPath}` : ""}]`);
  return lines.join("\n");
}

/** pi counts cached input apart from the rest. */
function usageOf({ input, output, cacheRead, cacheWrite }: JsonObject): Usage | undefined {
  const uncached = optionalCount(input);
  if (uncached === undefined) return undefined;
  const cacheReadTokens = optionalCount(cacheRead);
  const cacheWriteTokens = optionalCount(cacheWrite);
  const inputTokens = uncached + (cacheReadTokens ?? 0) + (cacheWriteTokens ?? 0);
  return { inputTokens, outputTokens: optionalCount(output) ?? 0, cacheReadTokens, cacheWriteTokens };
}
