import { type ContentPart, type Dialect, type OpaquePart, type Part, spokenText } from "@runledger/events";
import { type AssistantMessage, type Message, objectOf, type Prompt, type ToolResult } from "@runledger/formats";
import type { History } from "../history/history.ts";
import type { Answer, Result, Turn } from "../history/turns.ts";
import type { Masking } from "../masking.ts";
import type { Omissions } from "../outcome.ts";

/** Makes a prompt of what the user, the model and the tools said, and of nothing else. */
export class PromptBuilder {
  readonly #dialect: Dialect;
  readonly #masking: Masking;
  readonly #omissions: Omissions;

  constructor(dialect: Dialect, masking: Masking, omissions: Omissions) {
    this.#dialect = dialect;
    this.#masking = masking;
    this.#omissions = omissions;
  }

  /** Only its last message can have calls without results. */
  build({ turns, system, tools }: History): Prompt {
    const spoken = this.#spoken(turns);
    const messages = spoken.flatMap((turn, at): Message[] => {
      if (turn.kind === "answer") return this.#answer(turn, at === spoken.length - 1);
      const content = this.#content(turn.content);
      // A harness without tool calls gives the model its output as the user.
      if (turn.kind === "result") return [{ role: "user", content }];
      return [{ role: turn.kind, content, native: this.#masking.native(turn.native) }];
    });
    const declared = tools.filter((tool) => tool.type !== "opaque" || tool.dialect === this.#dialect);
    this.#omissions.add("provider's own tool", tools.length - declared.length);
    return { system: this.#content(system), tools: declared.map((tool) => this.#masking.tool(tool)), messages };
  }

  #spoken(turns: readonly Turn[]): Extract<Turn, { kind: "user" | "system" | "answer" | "result" }>[] {
    let isCompacted = false;
    return turns.flatMap((turn) => {
      isCompacted ||= turn.kind === "checkpoint";
      if (turn.kind === "checkpoint" || turn.kind === "prompt" || turn.kind === "request") return [];
      if (turn.kind === "result" && turn.isNotice) return [];
      // What an ATIF trajectory copies in after a compaction is part of that summary.
      if (!isCompacted || turn.atifFields?.is_copied_context !== true) return [turn];
      this.#omissions.add("copied step");
      return [];
    });
  }

  #answer({ content, calls, origin, native }: Answer, isLast: boolean): AssistantMessage[] {
    const own = calls.filter(({ isRead }) => !isRead);
    this.#omissions.add("Read call", calls.length - own.length);
    if (own.length === 0 && calls.length > 0) return [];
    // No provider takes a call without a result, unless the conversation ends with it.
    const isOpen = isLast && own.every(({ result }) => !result || result.isNotice);
    const kept = isOpen ? own : own.filter(({ result }) => result && !result.isNotice);
    this.#omissions.add("call without a result", own.length - kept.length);
    let next = 0;
    const parts = content.filter(
      (part) => part.type !== "call" || kept.includes(calls[next++] as (typeof own)[number]),
    );
    const results = isOpen ? [] : kept.flatMap(({ result }) => (result ? [this.#result(result)] : []));
    return [
      { role: "assistant", content: this.#content(parts), results, origin, native: this.#masking.native(native) },
    ];
  }

  #result({ content: recorded, outcome, native: given }: Result): ToolResult {
    const dialect = this.#dialect;
    let [content, native] = [this.#content(recorded), this.#masking.native(given)];
    const isText = ({ type }: ContentPart): boolean => type === "text" || type === "opaque";
    const hasMedia = !content.every(isText);
    if (hasMedia && dialect === "openai-chat") {
      // Its tool messages hold only text, and a user message to carry the rest would be an invented turn.
      this.#omissions.add("media", content.length - content.filter(isText).length);
      content = content.filter(isText);
    } else if (hasMedia && dialect === "gemini") {
      native = { dialect, fields: { ...(native?.dialect === dialect && native.fields), holdsMedia: true } };
    }
    return { content, native, outcome: outcome !== "ok" && flagsFailure(dialect, content, native) ? "error" : "ok" };
  }

  #content<P extends Part>(parts: readonly P[]): P[] {
    const kept = parts.flatMap((part): P[] => {
      if (part.type !== "opaque") return [part];
      if (/^compaction(_trigger)?$/.test(String(objectOf(part.data).type))) return [];
      if (hasOwnWords(part)) return [part];
      // Its text is only our description of it.
      if (part.dialect === this.#dialect) return [{ ...part, text: undefined }];
      this.#omissions.add("provider's own block");
      return [];
    });
    return this.#masking.parts(kept);
  }
}

function hasOwnWords({ data }: OpaquePart): boolean {
  const { type, source } = objectOf(data);
  return type === "agent_message" || (type === "document" && objectOf(source).type === "text");
}

/** Whether a dialect can mark this result as failed. Where it cannot, a renderer would say so in words. */
function flagsFailure(dialect: Dialect, content: readonly ContentPart[], native: Result["native"]): boolean {
  switch (dialect) {
    case "openai-chat":
    case "openai-responses":
      return false;
    case "anthropic":
      return content.some(({ type }) => type !== "text") || spokenText(content).trim() !== "";
    case "ai-sdk":
      return content.every(({ type }) => type === "text") && objectOf(native?.fields.output).type !== "content";
    case "gemini":
      return true;
  }
}
