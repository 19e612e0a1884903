import { RoundJoiner } from "../replies/joiner.ts";

/** What the joiner reads of a stream part. */
interface StreamPart {
  type: string;
  id?: string;
  toolName?: string;
  delta?: string;
}

export class AiSdkJoiner<Part extends StreamPart> extends RoundJoiner<Part> {
  /** The last `finish` part. It is never passed on, because the adapter adds to it once the call is recorded. */
  finish: Part | undefined;
  readonly #readIds = new Set<string | undefined>();
  readonly #structured: boolean;
  /** In a structured answer, text is held until it starts like JSON. Prose before a call of Read would not parse. */
  #heldText: Part[] | undefined;

  constructor(structured: boolean) {
    super();
    this.#structured = structured;
    this.#heldText = structured ? [] : undefined;
  }

  push(part: Part, readTool: string | undefined): Part[] {
    if (this.#heldText && part.type.startsWith("text-")) {
      const isFirst = !this.#heldText.some(({ delta }) => delta?.trim());
      this.#heldText.push(part);
      return isFirst && /^\s*[[{]/.test(part.delta ?? "") ? this.#releaseText() : [];
    }
    switch (part.type) {
      case "stream-start":
        return this.openOnce(part);
      case "finish":
        this.finish = part;
        this.#readIds.clear();
        return [];
      case "tool-input-start":
      case "tool-call":
        if (part.toolName !== readTool) return [...this.#releaseText(), part];
        if (part.type === "tool-input-start") this.#readIds.add(part.id);
        return [];
      case "tool-input-delta":
      case "tool-input-end":
        return this.#readIds.has(part.id) ? [] : [part];
      default:
        return [part];
    }
  }

  override endRound(more: boolean): Part[] {
    if (more && this.#structured) this.#heldText = [];
    return [...super.endRound(more), ...(more ? [] : this.#releaseText())];
  }

  #releaseText(): Part[] {
    const held = this.#heldText ?? [];
    this.#heldText = undefined;
    return held;
  }
}
