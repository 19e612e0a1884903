import { type ReactNode, useLayoutEffect, useRef } from "react";
import { usePages } from "../data/queries.ts";
import { change } from "../shell/route.ts";
import { bytes, count } from "./format.ts";
import { Await, More } from "./states.tsx";
import { plain, Text } from "./text.tsx";

interface Media {
  mediaType: string;
  data: string;
  filename?: string;
}

interface Page {
  text: string;
  next?: string;
  parts?: Media[];
}

const PAGE_BYTES = 32 * 1024;
/** The image types that are shown. SVG is left out: opened from the image's menu, it could run scripts. */
const RASTER = /^image\/(png|jpeg|gif|webp|avif|bmp)$/;

function Figure({ media: { mediaType, data, filename } }: { media: Media }): ReactNode {
  const name = plain([filename, mediaType, bytes(Math.floor(data.length * 0.75))].filter(Boolean).join(" · "));
  const isShown = RASTER.test(mediaType);
  return (
    <figure>
      {isShown && <img src={`data:${mediaType};base64,${data}`} alt="Archived media" />}
      <figcaption>
        {name}
        {!isShown && " · not shown here · "}
        {!isShown && (
          <a href={`data:application/octet-stream;base64,${data}`} download="media.bin">
            Download
          </a>
        )}
      </figcaption>
    </figure>
  );
}

function Contents({ id, target }: { id: string; target: string }): ReactNode {
  const params = { ref: target, maxBytes: PAGE_BYTES };
  const query = usePages<Page>(id, "inspect/read", params, ({ next }) => ({ ref: next }), { settled: true });
  return (
    <Await query={query}>
      {({ pages }) => (
        <>
          {pages
            .flatMap(({ parts = [] }) => parts)
            .map((media, index) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: pages are only added
              <Figure key={index} media={media} />
            ))}
          <div className="passage code">
            <Text text={pages.map(({ text }) => text).join("")} />
          </div>
          <More query={query} text="Read the next page" />
          <p className="muted" role="status">
            {count(pages.length, "page")} read{query.hasNextPage ? "." : ", to the end."}
          </p>
        </>
      )}
    </Await>
  );
}

/** A dialog that shows what a ref names. */
export function Reader({ id, target }: { id: string; target: string }): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing it before it is removed gives the focus back to the link.
    return () => element?.close();
  }, []);
  const close = (): void => change({ ref: undefined });
  return (
    <dialog ref={dialog} className="reader" aria-labelledby="reader-title" closedby="any" onCancel={close}>
      <header>
        <h2 id="reader-title">{plain(target)}</h2>
        <button type="button" onClick={close}>
          Close
        </button>
      </header>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <section key={target} aria-label="Contents" tabIndex={0}>
        <Contents id={id} target={target} />
      </section>
    </dialog>
  );
}
