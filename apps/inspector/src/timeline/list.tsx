import { useQueries } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, memo, type ReactNode, useRef, useState } from "react";
import { readSession } from "../data/queries.ts";
import type { Row, Rows } from "../data/types.ts";
import { change, useRoute } from "../shell/route.ts";
import { Badge } from "../ui/bits.tsx";
import { bytes, dateTime } from "../ui/format.ts";
import { movedBy, placeOf } from "../ui/places.ts";
import { Failure } from "../ui/states.tsx";
import { plain } from "../ui/text.tsx";
import { ROW_PX, useScrolling } from "./scrolling.ts";

/** The events that pass the filters, in order. */
export interface Selection {
  length: number;
  seqAt(index: number): number;
}

const PAGE_ROWS = 100;
/** Browsers cap an element's height, Firefox at about 17 million pixels. A longer list moves with its selection. */
const MAX_ROWS = 500_000;

/** The rows of the pages that hold `indexes`. A page that is scrolled past before it arrives is abandoned. */
function useRows(
  id: string,
  { length, seqAt }: Selection,
  indexes: number[],
): { rows: Map<number, Row>; error?: Error | null } {
  const pages = [...new Set(indexes.map((index) => Math.floor(index / PAGE_ROWS)))];
  const results = useQueries({
    queries: pages.map((page) => {
      const first = page * PAGE_ROWS;
      const seqs = Array.from({ length: Math.min(PAGE_ROWS, length - first) }, (_, at) => seqAt(first + at));
      const [from = 0, to = 0] = [seqs[0], seqs.at(-1)];
      const params = to - from < seqs.length ? { from, to } : { seqs: seqs.join() };
      return {
        queryKey: [id, "settled", "rows", params],
        queryFn: ({ signal }: { signal: AbortSignal }) => readSession<Rows>(id, "inspect/rows", params, signal),
      };
    }),
  });
  // The last page is fetched anew as it grows, and what it held stays in view meanwhile.
  const shown = useRef(new Map<number, Row>());
  const fresh = results.flatMap(({ data }) => data?.rows ?? []).map((row) => [row.seq, row] as const);
  shown.current = new Map(results.some(({ isPending }) => isPending) ? [...shown.current, ...fresh] : fresh);
  return { rows: shown.current, error: results.find(({ error }) => error)?.error };
}

const Cells = memo(function Cells({ row }: { row: Row }): ReactNode {
  const { type, time, sourceTime, gist, outcome, error, erased, inherited } = row;
  return (
    <>
      <span className="time muted">{type !== "damaged" && dateTime(sourceTime ?? time).slice(5)}</span>
      <span className="type" data-type={type}>
        {plain(type)}
      </span>
      <span className="gist">
        {error && <Badge tone="bad">{plain(outcome ?? "error")}</Badge>}
        {erased && <Badge tone="warn">erased</Badge>}
        <bdi>{plain(gist)}</bdi>
      </span>
      {inherited && <span className="size muted">inherited</span>}
      <span className="size muted">{bytes(row.bytes)}</span>
    </>
  );
});

export function EventList({ id, selection }: { id: string; selection: Selection }): ReactNode {
  const { length, seqAt } = selection;
  const { seq, params } = useRoute();
  const live = Boolean(params.live);
  const place = seq === undefined ? undefined : Math.min(length - 1, placeOf(length, seqAt, seq));
  const centre = place ?? (live ? length : 0);
  const base = Math.max(0, Math.min(length - MAX_ROWS, (Math.round((centre / MAX_ROWS) * 2) - 1) * (MAX_ROWS / 2)));
  const [scroller, setScroller] = useState<HTMLDivElement | null>(null);
  const list = useVirtualizer({
    count: Math.min(length, MAX_ROWS),
    getScrollElement: () => scroller,
    estimateSize: () => ROW_PX,
    overscan: 12,
  });
  const items = list.getVirtualItems();
  const { rows, error } = useRows(
    id,
    selection,
    items.map(({ index }) => base + index),
  );

  const onScroll = useScrolling(scroller, place === undefined ? undefined : place - base, length - 1 - base, live);

  const onKeyDown = (event: KeyboardEvent): void => {
    const page = Math.floor(event.currentTarget.clientHeight / ROW_PX) - 1;
    const from = place ?? base + (list.range?.startIndex ?? 0) - 1;
    const index = movedBy(event.key, from, length, { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page });
    if (index === undefined && event.key !== "Escape") return;
    event.preventDefault();
    change({ seq: index === undefined ? undefined : seqAt(index) });
  };
  const isDrawn = items.some(({ index }) => seqAt(base + index) === seq);
  return (
    <>
      {error && <Failure error={error} />}
      <div
        ref={setScroller}
        className="scroller"
        role="listbox"
        tabIndex={0}
        aria-label="Events"
        aria-activedescendant={isDrawn ? `event-${seq}` : undefined}
        onKeyDown={onKeyDown}
        onScroll={onScroll}
      >
        <div style={{ height: list.getTotalSize() }}>
          {items.map(({ index, start }) => {
            const own = seqAt(base + index);
            const row = rows.get(own);
            return (
              // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the list has the focus and the keys
              <div
                key={own}
                id={`event-${own}`}
                className="row"
                role="option"
                aria-selected={own === seq}
                aria-posinset={base + index + 1}
                aria-setsize={length}
                style={{ top: start, height: ROW_PX }}
                onClick={() => change({ seq: own })}
              >
                <span className="number muted">{own}</span>
                {row ? <Cells row={row} /> : <span className="pending" />}
              </div>
            );
          })}
        </div>
      </div>
    </>
  );
}
