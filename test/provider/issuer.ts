import type { Fields } from "./rules/checks.ts";
import { digest } from "./tokens.ts";

/** What a signature or a piece of encrypted content vouches for. */
export interface Seal {
  kind: "thinking" | "thought" | "reasoning" | "compaction";
  model: string;
  text: string;
  /** Anthropic: the conversation before the block, less its thinking, and the thinking block before this one. */
  prefix?: string;
  previous?: string | undefined;
  /** Anthropic compaction: the system prompt and tools, and the role of the last block summarised. */
  head?: string;
  lastRole?: unknown;
}

export interface StoredItem {
  item: Fields;
  /** Whether a bare id finds it. */
  stored: boolean;
  /** The ids of the reasoning that this item needs, and of the item that this reasoning needs. */
  reasoning: unknown;
  follower: unknown;
}

let issuers = 0;

/** Everything that one provider has handed out. It differs between providers, and repeats from run to run. */
export class Issuer {
  readonly items = new Map<unknown, StoredItem>();
  /** The ids of the responses that a later request can continue. */
  readonly responses = new Set<unknown>();
  readonly #name = ++issuers;
  readonly #seals = new Map<unknown, Seal | "revoked">();
  #serial = 0;

  id(prefix: string): string {
    return `${prefix}_${this.#name}x${String(++this.#serial).padStart(6, "0")}`;
  }

  seal(seal: Seal): string {
    const id = this.id(seal.kind);
    const blob = Buffer.from(["a", "b", "c", "d"].map((salt) => digest(id, salt)).join("")).toString("base64");
    this.#seals.set(blob, seal);
    return blob;
  }

  /** A blob of another kind counts as revoked: it is ours, and no good here. */
  open(blob: unknown, kind: Seal["kind"]): Seal | "revoked" | "foreign" {
    const seal = this.#seals.get(blob) ?? "foreign";
    return typeof seal === "string" || seal.kind === kind ? seal : "revoked";
  }

  revoke(blobs: Iterable<unknown> = this.#seals.keys()): void {
    for (const blob of blobs) this.#seals.set(blob, "revoked");
  }
}
