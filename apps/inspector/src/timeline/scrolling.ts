import { useEffect, useEffectEvent, useRef } from "react";

export const ROW_PX = 28;

/** Keeps the selected row in view and, while `live`, the last one. It gives the list's scroll handler. */
export function useScrolling(
  scroller: HTMLElement | null,
  selected: number | undefined,
  last: number,
  live: boolean,
): () => void {
  const reveal = useEffectEvent((row: number) => {
    if (!scroller) return;
    const [top, { scrollTop, clientHeight }] = [row * ROW_PX, scroller];
    const nearest = Math.min(top, Math.max(scrollTop, top + ROW_PX - clientHeight));
    scroller.scrollTop = Math.abs(nearest - scrollTop) > 2 * ROW_PX ? top - clientHeight / 2 : nearest;
  });
  useEffect(() => {
    if (scroller && selected !== undefined) reveal(selected);
  }, [scroller, selected]);
  // The tail is followed until the reader scrolls away from it.
  const atEnd = useRef(selected === undefined);
  useEffect(() => {
    if (scroller && live && atEnd.current) reveal(last);
    if (!live) atEnd.current = true;
  }, [scroller, live, last]);
  const lastTop = useRef(0);
  return () => {
    if (!scroller || !live) return;
    const { scrollTop, scrollHeight, clientHeight } = scroller;
    if (scrollHeight - scrollTop - clientHeight < ROW_PX) atEnd.current = true;
    else if (scrollTop < lastTop.current) atEnd.current = false;
    lastTop.current = scrollTop;
  };
}
