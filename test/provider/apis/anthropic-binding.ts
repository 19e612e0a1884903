import { type Exchange, tolerated } from "../api.ts";
import type { Seal } from "../issuer.ts";
import { blocksOf, type Fields, fields, isObject, list } from "../rules/checks.ts";
import { digest } from "../tokens.ts";
import type { Problem } from "../types.ts";

const isThinking = (block: Fields): boolean => block.type === "thinking" || block.type === "redacted_thinking";
const blobOf = (block: Fields): string => String(block.signature ?? block.data);

export interface Audit {
  problem: Problem | undefined;
  /** Thinking that the model does not get to read. */
  dropped: Map<Fields, { type: "thinking_dropped"; path: string; reason: string }>;
  /** What a block that is issued now is bound to. */
  binding: Pick<Seal, "prefix" | "previous" | "head" | "lastRole">;
}

/** Two spellings of one prompt are equal: markers, nulls, defaults and the order of keys do not count. */
function normalise(block: Fields): Fields {
  const { cache_control: _marker, ...rest } = block;
  if (fields(rest.caller).type === "direct") delete rest.caller;
  if (rest.is_error === false) delete rest.is_error;
  if (rest.type === "tool_result") rest.content = blocksOf(rest.content || []).map(normalise);
  return Object.fromEntries(Object.entries(rest).filter(([, value]) => value != null));
}

const sortKeys = (_key: string, value: unknown): unknown =>
  isObject(value) ? Object.fromEntries(Object.entries(fields(value)).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
const fingerprint = (blocks: Fields[]): string => JSON.stringify(blocks.map(normalise), sortKeys);
const audits = new WeakMap<Exchange, Audit>();

export function audit(exchange: Exchange): Audit {
  const result = audits.get(exchange) ?? walk(exchange);
  audits.set(exchange, result);
  return result;
}

/**
 * The prefix leaves thinking out, and each block names the one before it instead. So a leading run can go, while a
 * gap in the middle shows.
 */
function walk(exchange: Exchange): Audit {
  const { body, model, options, issuer } = exchange;
  const dropsMismatches = fields(fields(body.thinking).block_binding).prefix_mismatch_behavior === "drop_block";
  const head = digest(fingerprint(blocksOf(body.system)), fingerprint(list(body.tools)));
  const blocks = list(body.messages).flatMap(({ role, content }, index) =>
    blocksOf(content).map((block, at) => ({ block, role, path: `messages.${index}.content.${at}` })),
  );
  const dropped: Audit["dropped"] = new Map();
  let problem: Problem | undefined;
  let prefix = head;
  let previous: string | undefined;

  for (const [index, { block, role, path }] of blocks.entries()) {
    if (block.type === "compaction") {
      problem ??= checkCompaction(exchange, block, path);
      const seal = issuer.open(block.signature, "compaction");
      const continues = typeof seal !== "string" && seal.head === head && seal.lastRole !== blocks[index + 1]?.role;
      if (continues && seal.prefix) {
        prefix = seal.prefix;
        continue;
      }
    }
    if (!isThinking(block)) {
      prefix = digest(prefix, String(role), fingerprint([block]));
      continue;
    }
    const seal = issuer.open(blobOf(block), "thinking");
    const invalid = `${path}: Invalid \`${block.type === "thinking" ? "signature" : "data"}\` in \`${String(block.type)}\` block`;
    if (typeof seal === "string" || seal.text !== (block.thinking ?? "")) {
      if (!tolerated(seal, options)) problem ??= { kind: "signature", message: invalid };
    } else if (seal.model !== model) {
      dropped.set(block, { type: "thinking_dropped", path, reason: "model_binding_mismatch" });
    } else if (options.binding && (seal.prefix !== prefix || (previous !== undefined && seal.previous !== previous))) {
      if (dropsMismatches) dropped.set(block, { type: "thinking_dropped", path, reason: "prefix_binding_mismatch" });
      else problem ??= { kind: "binding", message: `${invalid}. The block is bound to a different conversation.` };
    }
    if (!dropped.has(block)) previous = blobOf(block);
  }
  return { problem, dropped, binding: { prefix, previous, head, lastRole: blocks.at(-1)?.role } };
}

function checkCompaction({ issuer, options, model }: Exchange, block: Fields, path: string): Problem | undefined {
  // A failed compaction is ignored.
  if (block.content === null) return undefined;
  const seal = issuer.open(block.signature, "compaction");
  const refuse = (code: string): Problem => ({ kind: "signature", message: `${path}: ${code}`, code });
  if (tolerated(seal, options)) return undefined;
  if (typeof seal === "string" || seal.model !== model) return refuse("compaction_signature_invalid");
  const intact = seal.text === block.content && block.encrypted_content === digest(String(block.signature));
  return intact ? undefined : refuse("compaction_content_mismatch");
}
