import type { Entry, MediaBlock, TextBlock } from "@runledger/conversation";
import { useQueries, useQuery } from "@tanstack/react-query";
import { Fragment, type ReactNode, use } from "react";
import { cutOf, startOf } from "../ui/cut.ts";
import { bytes, count } from "../ui/format.ts";
import { Failure } from "../ui/states.tsx";
import { plain } from "../ui/text.tsx";
import { Highlighted } from "./highlight.tsx";
import { queryOf } from "./queries.ts";
import { ScopeContext, useChoice } from "./scope.ts";

/** The server's page of text. */
const PAGE_LENGTH = 32_000;
const FIRST_LINES = 28;
const AROUND_MATCH = 1200;
const TAGS = { prose: "div", code: "div", field: "span", same: "div", added: "ins", removed: "del" } as const;

/** The stretch of a text that is shown at first: its start, or else the selected match. */
function firstSpan({ text, length }: TextBlock, match: number | undefined): [number, number] {
  const end = cutOf(text, FIRST_LINES + 8) < length ? cutOf(text, FIRST_LINES) : length;
  if (match === undefined || end === length || match + AROUND_MATCH <= end) return [0, end];
  return [match < text.length ? 0 : match - AROUND_MATCH, Math.min(length, match + AROUND_MATCH)];
}

function LongText({ entry, block, index }: { entry: Entry; block: TextBlock; index: number }): ReactNode {
  const { root, id, target } = use(ScopeContext);
  const { seq, part } = entry;
  const isTarget = target?.seq === seq && target.part === part && target.match?.block === index;
  const match = isTarget ? target.match?.at : undefined;
  const [chosen, choose] = useChoice<[number, number]>(`${seq}.${part}.${index}`, isTarget ? target.visit : undefined);
  const [from, to] = chosen ?? firstSpan(block, match);
  const first = Math.floor(from / PAGE_LENGTH);
  const pages = useQueries({
    queries: Array.from({ length: to > block.text.length ? Math.ceil(to / PAGE_LENGTH) - first : 0 }, (_, at) => {
      const params = { part, block: index, at: (first + at) * PAGE_LENGTH };
      return queryOf<TextBlock>(root, id, `entries/${seq}/text`, params);
    }),
  });
  const error = pages.find((page) => page.error)?.error;
  if (error) return <Failure error={error} />;
  const loaded = pages.flatMap(({ data }) => data ?? []);
  const pieces = loaded.length > 0 ? loaded.filter((page, at) => page === pages[at]?.data || at === 0) : [block];
  const offset = pieces[0]?.at ?? 0;
  const whole = pieces.map(({ text }) => text).join("");
  const start = startOf(whole, Math.max(0, from - offset)).length;
  const text = startOf(whole, to - offset).slice(start);
  const Tag = TAGS[block.style];
  const more = (label: string, left: number, span: [number, number]): ReactNode =>
    left > 0 && (
      <button type="button" className="link more" onClick={() => choose(span)}>
        {label} ({count(left, "character")})
      </button>
    );
  return (
    <>
      {more("Show earlier", from, [Math.max(0, from - PAGE_LENGTH), to])}
      <Tag className={`passage text-${block.style}`}>
        <Highlighted text={text} current={match === undefined ? undefined : match - offset - start} links />
      </Tag>
      {more("Show more", block.length - to, [from, Math.min(block.length, to + PAGE_LENGTH)])}
    </>
  );
}

function Media({ block }: { block: MediaBlock }): ReactNode {
  const { root, id } = use(ScopeContext);
  const { seq, digest, image, mediaType, filename, width, height } = block;
  const [wanted, want] = useChoice<boolean>(`${seq}.${digest}`);
  const query = queryOf<{ data: string }>(root, id, `media/${seq}`, { digest }, true);
  const { data, error } = useQuery({ ...query, enabled: Boolean(image || wanted) });
  if (error) return <Failure error={error} />;
  const name = [filename, mediaType, width && `${width}×${height}`, bytes(block.bytes)].filter(Boolean).join(" · ");
  const download = data ? (
    <a href={`data:application/octet-stream;base64,${data.data}`} download="media.bin">
      Download
    </a>
  ) : (
    <button type="button" className="link" onClick={() => want(true)}>
      Fetch
    </button>
  );
  return (
    <figure>
      {image && (
        <img src={data && `data:${mediaType};base64,${data.data}`} alt="Recorded media" width={width} height={height} />
      )}
      <figcaption className="muted">
        {plain(name)}
        {!image && <> · not shown here · {download}</>}
      </figcaption>
    </figure>
  );
}

export function Blocks({ entry }: { entry: Entry }): ReactNode {
  return entry.blocks.map((block, index) => {
    const label = block.label !== undefined && <span className="block-label">{plain(block.label)}</span>;
    const body =
      block.type === "text" ? <LongText entry={entry} block={block} index={index} /> : <Media block={block} />;
    const Row = block.type === "text" && block.style === "field" ? "div" : Fragment;
    return (
      // biome-ignore lint/suspicious/noArrayIndexKey: a block is known by its place
      <Row key={index}>
        {label}
        {body}
      </Row>
    );
  });
}
