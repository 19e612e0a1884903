import { type ReactNode, useLayoutEffect, useRef } from "react";
import { plain } from "./text.tsx";

let isFirstPage = true;

/** The page's heading and the tab's title. It takes the focus that a followed link left behind. */
export function Title({ text, view }: { text: string; view?: string }): ReactNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => {
    document.title = [view, plain(text), "runledger"].filter(Boolean).join(" · ");
    if (!isFirstPage && document.activeElement === document.body) heading.current?.focus({ preventScroll: true });
    isFirstPage = false;
  }, [text, view]);
  return (
    <h1 ref={heading} tabIndex={-1}>
      {plain(text)}
    </h1>
  );
}
