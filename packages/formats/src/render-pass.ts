import { isDeepStrictEqual } from "node:util";
import type { Dialect } from "@runledger/events";
import { flatMap } from "./flat-map.ts";
import type { Message, Prompt } from "./prompt.ts";
import { kept, longestText, type Rendered, trimKept, type Write } from "./render-cache.ts";
import { RENDERER_VERSION, type RenderTarget } from "./target.ts";

let lastSerial = 0;

/** What messages tell later ones, such as the ids that are taken. It is a set, whose keys can carry a number. */
export class Table {
  readonly #values: () => Map<unknown, number>;
  readonly #write: (key: unknown, value: number | undefined) => void;

  constructor(values: () => Map<unknown, number>, write: (key: unknown, value: number | undefined) => void) {
    this.#values = values;
    this.#write = write;
  }

  has(key: unknown): boolean {
    return this.#values().has(key);
  }

  get(key: unknown): number | undefined {
    return this.#values().get(key);
  }

  add(key: unknown, value = 0): void {
    if (this.get(key) !== value) this.#write(key, value);
  }

  delete(key: unknown): boolean {
    const had = this.has(key);
    if (had) this.#write(key, undefined);
    return had;
  }

  clear(): void {
    for (const key of this.#values().keys()) this.#write(key, undefined);
  }
}

interface Dependencies<Turn> {
  /** Whatever else of the prompt the messages' rendering depends on, as JSON. */
  opening?: unknown;
  /** What the message at `index` takes from those after it. */
  ahead?(index: number): string | undefined;
  /** What of a turn goes into the body, if not the turn itself. */
  pieces?(turn: Turn): readonly object[];
}

/**
 * One render's walk through a prompt. A message that follows the very messages that it followed last time, for the same
 * target, is not rendered again: its turns are reused and its writes to the tables repeated. So rendering a message may
 * read only that message, `target` and the tables, and nothing may change what comes back from here.
 */
export class RenderPass {
  /** The target, with only those parameters that messages depend on. The others often change between requests. */
  readonly target: RenderTarget;
  /**
   * Whether the draft shares pieces with other requests. Keeping starts at a conversation's second render, so that a
   * first or only one does not pay for it. A fragment keeps nothing.
   */
  readonly keeps: boolean;
  readonly dialect: Dialect;
  readonly #key: string;
  #tables: Map<unknown, number>[] = [];
  #writes: Write[] = [];
  #mediaReads = 0;

  constructor(dialect: Dialect, { messages }: Prompt, target: RenderTarget) {
    trimKept();
    this.dialect = dialect;
    const { version = RENDERER_VERSION, fragment, model, capabilities } = target;
    const first = fragment ? undefined : messages[0];
    this.keeps = first !== undefined && kept.openings.has(first);
    if (first) kept.openings.add(first);
    const params = { model: target.params.model, store: target.params.store };
    const media = (digest: string): Uint8Array => {
      this.#mediaReads++;
      return target.media(digest);
    };
    this.target = { version, fragment, model, capabilities, params, media };
    this.#key = JSON.stringify([dialect, this.target]);
  }

  table(): Table {
    const index = this.#tables.push(new Map()) - 1;
    return new Table(
      () => this.#values(index),
      (key, value) => {
        const write: Write = [index, key, value];
        if (this.keeps) this.#writes.push(write);
        this.#apply(write);
      },
    );
  }

  /** The declarations of a prompt's tools. */
  tools<Tool extends object>(definitions: object, render: () => Tool[]): Tool[] {
    if (!this.keeps) return render();
    const known = kept.tools.get(definitions);
    // The key names the dialect, and so the type.
    if (known?.key === this.#key) return [...known.tools] as Tool[];
    const tools = render();
    kept.tools.set(definitions, { key: this.#key, tools });
    kept.addPieces(tools);
    return [...tools];
  }

  /** The turns of all the messages, in order. The tables must not be used after this. */
  turns<Turn extends object>(
    messages: readonly Message[],
    render: (message: Message, index: number) => Turn[],
    { opening, ahead: aheadOf, pieces }: Dependencies<Turn> = {},
  ): Turn[] {
    if (!this.keeps) return flatMap(messages, render);
    const all: Turn[] = [];
    let after: Rendered["after"] = this.#key + JSON.stringify(opening);
    let last: Rendered | undefined;
    /** Reused messages whose writes the tables lack. Most never need repeating, because a later one has the tables. */
    const skipped: Rendered[] = [];
    const catchUp = (): void => {
      for (const { writes } of skipped.splice(0)) for (const write of writes) this.#apply(write);
    };
    messages.forEach((message, index) => {
      const ahead = aheadOf?.(index);
      const known = kept.messages.get(message);
      last = known?.after === after && known.ahead === ahead ? known : undefined;
      let turns = last?.turns as readonly Turn[] | undefined;
      if (last && turns) skipped.push(last);
      else {
        catchUp();
        const reads = this.#mediaReads;
        const writes: Write[] = [];
        this.#writes = writes;
        turns = render(message, index);
        if (!last) {
          const lasting = reads === this.#mediaReads ? turns : undefined;
          const longest = longestText(message);
          last = { serial: ++lastSerial, after, ahead, longest, turns: lasting, writes, tables: undefined };
          kept.addMessage(message, last);
          for (const turn of lasting ?? []) kept.addPieces(pieces ? pieces(turn) : [turn]);
        }
      }
      if (last.tables) {
        this.#tables = last.tables;
        last.tables = undefined;
        skipped.length = 0;
      }
      after = last.serial;
      for (const turn of turns) all.push(turn);
    });
    catchUp();
    if (last) last.tables = this.#tables;
    return all;
  }

  #values(table: number): Map<unknown, number> {
    return this.#tables[table] as Map<unknown, number>;
  }

  #apply([table, key, value]: Write): void {
    if (value === undefined) this.#values(table).delete(key);
    else this.#values(table).set(key, value);
  }
}

const edits = new WeakMap<Message, Message>();

/** An edited copy of a message: the same object as last time if it is the same edit, so that a pass knows it. */
export function edited(original: Message, copy: Message): Message {
  const known = edits.get(original);
  if (known && isDeepStrictEqual(known, copy)) return known;
  edits.set(original, copy);
  return copy;
}
