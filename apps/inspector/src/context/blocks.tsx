import { type ReactNode, useState } from "react";
import { usePages } from "../data/queries.ts";
import type { Block, BlockText, Clipped, PromptView } from "../data/types.ts";
import { viewHref } from "../shell/route.ts";
import { readableArguments } from "../ui/arguments.ts";
import { Badge, Collapsible, SeqLink, type Tone } from "../ui/bits.tsx";
import { count, number } from "../ui/format.ts";
import { Passage } from "../ui/passage.tsx";
import { Failure } from "../ui/states.tsx";
import { plain, RefLink } from "../ui/text.tsx";
import { LineDifference } from "./difference.tsx";

const NAMES: Partial<Record<Block["kind"], string>> = { "tool-definition": "tool definition", system: "system prompt" };
const CHANGES: Record<NonNullable<Block["change"]>, [Tone, string]> = {
  added: ["good", "+ added"],
  changed: ["warn", "~ changed"],
  removed: ["bad", "− removed"],
};
const PROSE: Block["kind"][] = ["system", "summary", "text", "reasoning"];

interface BlockProps {
  id: string;
  block: Block;
  /** The request that holds it. Without one, the rest of a long block is behind its ref or event. */
  prompt?: PromptView;
}

interface GrowingText extends Clipped {
  onMore(): void;
  error: Error | null;
}

/** A block's text at a request, which is fetched further only when asked. */
function useText(id: string, seq: number | undefined, key: string, start: Clipped): GrowingText {
  const [enabled, setEnabled] = useState(false);
  const next = (page: BlockText) => ({ at: page.next });
  const query = usePages(id, `inspect/prompts/${seq}/text`, { key }, next, { settled: true, enabled });
  const text = query.data?.pages.map((page) => page.text).join("") ?? start.text;
  const onMore = (): void => {
    if (!query.data) setEnabled(text.length < start.length);
    else if (query.hasNextPage) void query.fetchNextPage();
  };
  return { text, length: start.length, onMore, error: query.error };
}

function BlockBody({ id, block, prompt }: BlockProps): ReactNode {
  const now = useText(id, block.change === "removed" ? prompt?.previous : prompt?.seq, block.key, block);
  const before = useText(id, prompt?.previous, block.key, block.before ?? block);
  const code = !PROSE.includes(block.kind);
  const error = now.error ?? before.error;
  if (error) return <Failure error={error} />;
  // A new summary or placeholder is best read whole.
  if (block.before && !block.placeholder && block.kind !== "summary")
    return <LineDifference before={before} after={now} />;
  if (block.length === 0) return <p className="muted">{block.kind === "system" ? "None was recorded" : "Empty"}</p>;
  const shown = prompt ? now : { text: block.text };
  return (
    <>
      <Passage
        {...(block.kind === "call" && block.text.length === block.length
          ? { text: readableArguments(block.text) }
          : shown)}
        code={code}
        lines={block.change === "removed" || block.kind === "tool-definition" ? 3 : 8}
      />
      {!prompt && block.text.length < block.length && (
        <p className="muted more">The last {count(block.length - block.text.length, "character")} are in its event.</p>
      )}
      {block.before && (
        <Collapsible
          label={`${block.kind === "summary" ? "Compare with the summary before" : "What it replaced"} (${count(block.before.tokens, "token")})`}
        >
          {block.kind === "summary" ? (
            <LineDifference before={before} after={now} />
          ) : (
            <Passage {...before} code={code} />
          )}
        </Collapsible>
      )}
    </>
  );
}

function BlockView(props: BlockProps): ReactNode {
  const { kind, role, name, outcome, seq, tokens, change, placeholder, kept, erased, callErased, ref } = props.block;
  const [tone, changed] = change ? CHANGES[change] : [];
  return (
    <li className={`block ${change ?? ""}`} data-kind={kind} data-role={role}>
      <div className="who">
        <b>{NAMES[kind] ?? (kind === "text" ? role : kind)}</b>
        {name && <code>{plain(name)}</code>}
        <span className="muted dotted">
          {seq !== undefined && <SeqLink seq={seq} />}
          <span>{number(tokens)} tok</span>
        </span>
      </div>
      <div className="what">
        <BlockBody {...props} />
      </div>
      <div className="tags">
        {changed && <Badge tone={tone}>{changed}</Badge>}
        {outcome && outcome !== "ok" && <Badge tone={outcome === "error" ? "bad" : "warn"}>{plain(outcome)}</Badge>}
        {placeholder && <Badge tone="info">placeholder</Badge>}
        {kept && <Badge>kept verbatim</Badge>}
        {erased && <Badge tone="warn">erased</Badge>}
        {callErased && <span className="muted">its call was erased</span>}
        {kind === "summary" && <a href={viewHref("checkpoints", { seq })}>Checkpoint</a>}
        {ref && kind !== "summary" && <RefLink to={ref}>Open original</RefLink>}
      </div>
    </li>
  );
}

export function Blocks({ blocks, ...rest }: Omit<BlockProps, "block"> & { blocks: Block[] }): ReactNode {
  // After a checkpoint most of a difference is what it removed, which would bury the rest.
  const removed = blocks.filter(({ change }) => change === "removed");
  const removedTokens = removed.reduce((sum, { tokens }) => sum + tokens, 0);
  const list = (some: Block[]): ReactNode => (
    <ol className="blocks">
      {some.map((block) => (
        <BlockView key={block.key} block={block} {...rest} />
      ))}
    </ol>
  );
  return (
    <>
      {removed.length > 0 && (
        <div className="removals">
          <Collapsible label={`${count(removed.length, "removed block")}, ${count(removedTokens, "token")}`}>
            {list(removed)}
          </Collapsible>
        </div>
      )}
      {list(blocks.filter(({ change }) => change !== "removed"))}
    </>
  );
}
