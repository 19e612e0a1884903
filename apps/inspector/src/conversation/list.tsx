import { useVirtualizer } from "@tanstack/react-virtual";
import {
  type KeyboardEvent,
  type ReactNode,
  use,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { Empty, Failure } from "../ui/states.tsx";
import { Anchor, isAtEnd } from "./anchor.ts";
import { ScopeContext } from "./scope.ts";
import { Stretch, stretchOf, useStretch } from "./stretch.tsx";

const STRETCH_PX = 1000;
/** Browsers cap an element's height, Firefox at about 17 million pixels. */
const MAX_ESTIMATED_PX = 10_000_000;

interface SlotProps {
  index: number;
  height: number;
  isOnly: boolean;
  measure(element: Element | null): void;
}

/** The room of one stretch. It keeps its expected height until its entries come. */
function Slot({ index, height, isOnly, measure }: SlotProps): ReactNode {
  const { data, error } = useStretch(index);
  if (error || !data)
    return (
      <div key="waiting" className={error ? "stretch" : "stretch waiting"} style={{ height }}>
        {error && <Failure error={error} />}
      </div>
    );
  return (
    <div key="drawn" ref={measure} className="stretch" data-index={index}>
      <Stretch index={index} entries={data.entries} />
      {isOnly && data.entries.length === 0 && <Empty title="Nothing has been said yet" />}
    </div>
  );
}

/** Draws only the stretches near the view. While `live` it follows the end, until the reader scrolls away. */
export function EntryList({ head, live, selected }: { head: number; live: boolean; selected?: number }): ReactNode {
  const { target } = use(ScopeContext);
  const [scroller, setScroller] = useState<HTMLElement | null>(null);
  const [anchor] = useState(() => new Anchor());
  const count = stretchOf(head) + 1;
  const estimate = Math.min(STRETCH_PX, MAX_ESTIMATED_PX / count);
  const list = useVirtualizer({
    count,
    getScrollElement: () => scroller,
    estimateSize: () => estimate,
    // A link starts near its entry, so that the top is neither fetched nor shown first.
    initialOffset: stretchOf(Math.min(selected ?? 1, head)) * estimate,
    overscan: 1,
  });
  // What is in view stays put when a stretch above it loads, and when an entry in view is unfolded.
  list.shouldAdjustScrollPositionOnItemSizeChange = ({ key, start, end }) =>
    !anchor.isHolding && (list.itemSizeCache.has(key) ? end : start + 1) <= (scroller?.scrollTop ?? 0);
  const items = list.getVirtualItems();

  const align = (): void => {
    if (scroller) anchor.align(scroller, (stretch) => list.measurementsCache[stretch]?.start ?? 0);
  };
  // A link to an entry leads there even if it has the live tail on.
  const wasLive = useRef(live && selected !== undefined);
  useLayoutEffect(() => {
    if (wasLive.current !== live) anchor.hold(live ? "end" : undefined);
    wasLive.current = live;
  }, [anchor, live]);
  const { visit, seq } = target ?? {};
  useLayoutEffect(() => {
    if (visit && seq) anchor.hold({ stretch: stretchOf(seq) });
  }, [anchor, visit, seq]);
  useLayoutEffect(align);
  const onChange = useEffectEvent(align);
  useEffect(() => {
    const observer = new MutationObserver(() => onChange());
    if (scroller) observer.observe(scroller, { childList: true, subtree: true });
    return () => observer.disconnect();
  }, [scroller]);

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== "End" && event.key !== "Home") return;
    // The browser would glide there, through heights that change on the way.
    event.preventDefault();
    anchor.hold(event.key === "End" ? "end" : undefined);
    if (event.key === "Home") scroller?.scrollTo({ top: 0 });
    align();
  };
  const onScroll = (): void => {
    align();
    if (live && scroller && !anchor.isHolding && isAtEnd(scroller)) anchor.hold("end");
  };
  return (
    <section
      ref={setScroller}
      className="chat"
      aria-label="Messages"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
      tabIndex={0}
      onKeyDown={onKeyDown}
      onScroll={onScroll}
      onClickCapture={() => anchor.hold(undefined)}
    >
      <div style={{ height: list.getTotalSize(), paddingTop: items[0]?.start }}>
        {items.map(({ index, size }) => (
          <Slot key={index} index={index} height={size} isOnly={count === 1} measure={list.measureElement} />
        ))}
      </div>
    </section>
  );
}
