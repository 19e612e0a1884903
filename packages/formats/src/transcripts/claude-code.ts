import { isJsonObject, type JsonObject, sha256 } from "@runledger/events";
import { parseResponse } from "../anthropic/response.ts";
import { parseMessage } from "../dialects.ts";
import { objectOf } from "../json.ts";
import type { ParsedMessage } from "../parsed.ts";
import { objectAt } from "../parsing/fields.ts";
import { MAIN_THREAD, type Place } from "./entry.ts";
import { isHarnessText, kindOf, optionalCount, optionalText, placeOf, plainText, type Reader } from "./reader.ts";
import type { Thread } from "./thread.ts";
import type { Transcript } from "./transcript.ts";

const HARNESS_TEXT =
  /^\s*(<(command-(name|message)|local-command-\w+|bash-(input|stdout|stderr)|system-reminder|task-notification|ide_\w+)>|\[Request interrupted by user)/;

export function isClaudeCodeRecord(record: JsonObject): boolean {
  if (record.type === "user" || record.type === "assistant") return isJsonObject(record.message);
  return record.type === "file-history-snapshot" || "parentUuid" in record || "leafUuid" in record;
}

/**
 * A reply, a typed message or a compaction, with the results and harness text that follow it. Claude Code's parent
 * links fork freely inside one of these, so only a link to an earlier one starts a branch.
 */
interface Step {
  chain: Chain;
  /** The position of its last entry. */
  end: number;
}

/** The main conversation or a sidechain. */
interface Chain {
  key: string;
  /** An index into the reader's steps. */
  step: number;
  /** The step of its last compaction. A link to an earlier one names kept history, and is no branch. */
  floor: number;
  /** Whether its last message named a parent in the file. Without links, a missing parent means nothing. */
  linked: boolean;
  replyId?: string;
  /** A compaction boundary that waits for its summary. */
  boundary?: { tokensBefore?: number };
}

export class ClaudeCodeReader implements Reader {
  readonly #transcript: Transcript;
  readonly #chains = new Map<string, Chain>();
  readonly #steps: Step[] = [];
  readonly #stepByUuid = new Map<string, number>();
  /** A digest of each message that has been read. */
  readonly #seen = new Set<string>();
  readonly #spawnCalls = new Set<string>();

  constructor(transcript: Transcript) {
    this.#transcript = transcript;
  }

  read(record: JsonObject, line: number): void {
    const uuid = optionalText(record.uuid);
    const messages = messagesOf(record);
    if (uuid !== undefined && messages.length > 0) {
      // A resumed session can write its earlier records again.
      const identity = sha256(uuid + JSON.stringify(record.message ?? record.attachment));
      if (this.#seen.has(identity)) {
        this.#transcript.skip("duplicate record");
        return;
      }
      this.#seen.add(identity);
    }
    this.#describe(record);
    const parentUuid = optionalText(record.parentUuid);
    const parent = parentUuid === undefined ? undefined : this.#stepByUuid.get(parentUuid);
    const chain = this.#chainOf(record, parent);
    const from = parent !== undefined && this.#steps[parent]?.chain === chain ? parent : undefined;
    const thread = this.#transcript.thread(chain.key);
    const place = placeOf(record, line);
    const [first] = messages;
    let step: number | undefined;
    if (first?.role === "assistant") this.#reply(record, first, chain, thread, from, place);
    else if (first) this.#user(record, messages, chain, thread, from, place);
    else step = this.#other(record, chain, thread, from, place);
    if (first) chain.linked = from !== undefined;
    if (uuid !== undefined) this.#stepByUuid.set(uuid, step ?? chain.step);
  }

  end(): void {
    for (const chain of this.#chains.values()) if (chain.boundary) this.#transcript.skip("system/compact_boundary");
  }

  #describe({ sessionId, cwd, version }: JsonObject): void {
    const transcript = this.#transcript;
    transcript.id ??= optionalText(sessionId);
    transcript.metadata.cwd ??= optionalText(cwd);
    transcript.metadata.version ??= optionalText(version);
  }

  #chainOf({ isSidechain, agentId, uuid }: JsonObject, parent: number | undefined): Chain {
    let key = MAIN_THREAD;
    if (isSidechain === true) {
      const inherited = parent === undefined ? undefined : this.#steps[parent]?.chain.key;
      const own = optionalText(agentId) ?? (inherited ? undefined : (optionalText(uuid) ?? "sidechain"));
      key = own === undefined ? (inherited ?? key) : `agent-${own.slice(0, 64).replace(/[^\w-]/g, "_")}`;
    }
    const known = this.#chains.get(key);
    if (known) return known;
    const chain = { key, step: this.#steps.length, floor: 0, linked: false };
    this.#steps.push({ chain, end: 0 });
    this.#chains.set(key, chain);
    return chain;
  }

  #reply(
    record: JsonObject,
    piece: ParsedMessage,
    chain: Chain,
    thread: Thread,
    from: number | undefined,
    place: Place,
  ): void {
    const message = objectOf(record.message);
    const id = optionalText(message.id);
    const { usage, stopReason } = parseResponse({
      content: [],
      usage: message.usage,
      stop_reason: message.stop_reason,
    });
    if (id !== undefined && id === chain.replyId && thread.held) thread.extend(piece.content);
    else {
      this.#branch(chain, thread, from, place);
      this.#startStep(chain, thread);
      chain.replyId = id;
      thread.reply({ content: piece.content, origin: { api: "anthropic", model: optionalText(message.model) } }, place);
    }
    if (!thread.held) return;
    const { reply } = thread.held;
    // Each piece repeats the usage as it stood then.
    if (usage && usage.outputTokens >= (reply.usage?.outputTokens ?? 0)) reply.usage = usage;
    if (record.isApiErrorMessage === true) reply.stopReason = "error";
    else if (message.stop_reason) reply.stopReason = stopReason;
  }

  #user(
    record: JsonObject,
    messages: ParsedMessage[],
    chain: Chain,
    thread: Thread,
    from: number | undefined,
    place: Place,
  ): void {
    if (record.isCompactSummary === true) {
      this.#startStep(chain, thread);
      const payload = { summary: messages.map(plainText).join("\n"), ...chain.boundary };
      thread.compact({ payload, through: thread.head }, place);
      chain.boundary = undefined;
      chain.floor = chain.step;
      return;
    }
    const hasResults = messages.some(({ role }) => role === "tool");
    if (!hasResults) {
      // An edited first message starts a second root.
      if (record.parentUuid === null && chain.linked && !chain.boundary) {
        this.#startStep(chain, thread);
        thread.moveTo(0, place);
      } else this.#branch(chain, thread, from, place);
    }
    if (record.toolUseResult !== undefined) this.#transcript.skip("toolUseResult");
    for (const message of messages) {
      const injected = record.isMeta === true || isHarnessText(message, HARNESS_TEXT);
      if (!hasResults && !injected) this.#startStep(chain, thread);
      if (thread.isEmpty && chain.key !== MAIN_THREAD) this.#linkToCall(thread, plainText(message));
      thread.message(message, place, { injected });
    }
  }

  /** Handles a record that is no message, and gives the step that its children continue from. */
  #other(record: JsonObject, chain: Chain, thread: Thread, from: number | undefined, place: Place): number | undefined {
    const { type, subtype } = record;
    if (type === "system" && subtype === "compact_boundary") {
      if (chain.boundary) this.#transcript.skip("system/compact_boundary");
      chain.boundary = { tokensBefore: optionalCount(objectOf(record.compactMetadata).preTokens) };
    } else if (type === "attachment") {
      // The log holds an attachment's data, but not the text that Claude Code made of it for the model.
      thread.add({ type: "custom", payload: { name: "claude-code.attachment", data: record.attachment } }, place);
    } else this.#transcript.skip(kindOf(type, subtype));
    // A progress record's parent may be far back, so its children do not continue from there.
    return type === "progress" ? undefined : from;
  }

  #branch(chain: Chain, thread: Thread, from: number | undefined, place: Place): void {
    if (from === undefined || from === chain.step || from < chain.floor) return;
    this.#startStep(chain, thread);
    thread.moveTo(this.#steps[from]?.end ?? thread.head, place);
  }

  #startStep(chain: Chain, thread: Thread): void {
    this.#steps[chain.step] = { chain, end: thread.head };
    chain.step = this.#steps.push({ chain, end: thread.head }) - 1;
  }

  #linkToCall(thread: Thread, prompt: string): void {
    const call = this.#transcript.main
      .openCalls()
      .find(
        ({ position, index, call }) =>
          hasPrompt(call.arguments, prompt) && !this.#spawnCalls.has(`${position}.${index}`),
      );
    thread.info.prompt = prompt;
    if (!call) return;
    thread.info.spawnCall = { position: call.position, index: call.index };
    this.#spawnCalls.add(`${call.position}.${call.index}`);
  }
}

/** Whether a call's arguments, as this reader writes them, give a subagent `prompt`. */
export function hasPrompt(written: string, prompt: string): boolean {
  return written.includes(`"prompt":${JSON.stringify(prompt)}`);
}

function messagesOf(record: JsonObject): ParsedMessage[] {
  const { type } = record;
  if (type === "user" || type === "assistant") {
    return parseMessage("anthropic", { role: type, content: objectAt(record.message, "message").content }, "message");
  }
  // What the user types while the agent works reaches the model as an attachment.
  const { type: kind, prompt } = objectOf(record.attachment);
  if (type !== "attachment" || kind !== "queued_command") return [];
  return parseMessage("anthropic", { role: "user", content: prompt }, "attachment");
}
