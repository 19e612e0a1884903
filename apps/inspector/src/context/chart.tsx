import { type KeyboardEvent, type ReactNode, useMemo, useState } from "react";
import type { Chart, ChartMark, ChartPoint } from "../data/types.ts";
import { change, viewHref } from "../shell/route.ts";
import { compact, count, number, percent } from "../ui/format.ts";
import { movedBy } from "../ui/places.ts";
import { plain } from "../ui/text.tsx";
import { MARKS, type MarkKind, marksByPoint } from "./marks.ts";
import { CAUSES, MissCause } from "./misses.tsx";
import { CACHE, SIZE, totalOf } from "./panels.ts";
import type { Zoom } from "./plot.ts";
import { type Controls, usePlot } from "./use-plot.ts";

const MAX_LISTED_MARKS = 4;

function MarkSymbol({ kind }: { kind: MarkKind }): ReactNode {
  return (
    <i className={kind} aria-hidden="true">
      {MARKS[kind].symbol}
    </i>
  );
}

function Key({ name, tokens, note }: { name: string; tokens: number | undefined; note?: string }): ReactNode {
  return (
    <li>
      <i className={`swatch ${name}`} />
      {name} <b>{tokens === undefined ? "unknown" : number(tokens)}</b>
      {note}
    </li>
  );
}

function Legend({ point, height }: { point: ChartPoint; height: number }): ReactNode {
  return (
    <ul className="legend" aria-label="Legend">
      {(["fixed", "summary", "tail", "window"] as const).map((name) => (
        <Key key={name} name={name} tokens={point[name]} note={point[name] > height ? "(off the scale)" : ""} />
      ))}
      {SIZE.marks.map((kind) => (
        <li key={kind}>
          <MarkSymbol kind={kind} />
          {kind}
        </li>
      ))}
    </ul>
  );
}

function MarkLink({ mark, point }: { mark: ChartMark; point: ChartPoint }): ReactNode {
  const { kind, seq, label, tokensBefore, tokensAfter } = mark;
  const sizes = [tokensBefore, tokensAfter].flatMap((tokens) => (tokens === undefined ? [] : compact(tokens)));
  return (
    <a href={viewHref(kind === "checkpoint" ? "checkpoints" : "timeline", { seq })} title={plain(label)}>
      <MarkSymbol kind={kind} /> {kind === "overflow" ? "refused: " : seq > point.seq && "then "}
      {kind} #{seq} {sizes.length > 0 && `(${sizes.join(" → ")})`}
    </a>
  );
}

function describe(point: ChartPoint, index: number): string {
  const size = `${number(totalOf(point))} tokens, ${percent(totalOf(point) / point.window)} of the window`;
  return `Request ${number(index + 1)} at #${point.seq}: ${size}${point.erased ? ", erased" : ""}`;
}

function describeCache({ reported, cached }: ChartPoint): string {
  if (!reported) return "No usage is recorded for this request";
  if (cached === undefined) return `${count(reported, "token")}, with no report of the cache`;
  return `${percent(cached / reported, 1)} of ${count(reported, "token")} cached`;
}

interface CacheProps {
  points: ChartPoint[];
  selected: number;
  /** The point under the pointer, or else the selected one. */
  point: ChartPoint;
  controls: Controls;
}

function CacheChart({ points, selected, point, controls }: CacheProps): ReactNode {
  const marks = useMemo(() => points.flatMap(({ miss }, index) => (miss ? { kind: miss.cause, index } : [])), [points]);
  const host = usePlot(CACHE, { points, marks, selected }, controls);
  const { reported, cached, miss } = point;
  return (
    <section className="cache" aria-labelledby="cache-title">
      <header className="bar spread">
        <h2 id="cache-title">
          Cache <span className="muted">by the provider's count</span>
        </h2>
        <ul className="legend" aria-label="Cache use and misses">
          <Key name="cached" tokens={cached} />
          <Key name="uncached" tokens={reported && reported - (cached ?? 0)} />
          {Object.entries(CAUSES).map(([cause, name]) => {
            const found = marks.filter(({ kind }) => kind === cause);
            return (
              found[0] && (
                <li key={cause}>
                  <MarkSymbol kind={found[0].kind} />
                  {name} ×{number(found.length)}
                </li>
              )
            );
          })}
        </ul>
      </header>
      <div ref={host} className="plot" role="img" aria-label="Cached and uncached tokens, per request" />
      <div className="readout">
        <b>{describeCache(point)}</b>
        {miss && (
          <span>
            <MarkSymbol kind={miss.cause} /> Missed {count(miss.tokens, "token")}: <MissCause miss={miss} />
          </span>
        )}
      </div>
    </section>
  );
}

export function ContextChart({ chart, selected }: { chart: Chart; selected: number }): ReactNode {
  const { points } = chart;
  const placed = useMemo(() => marksByPoint(chart), [chart]);
  const marks = useMemo(
    () => [...placed].flatMap(([index, all]) => all.map(({ kind }) => ({ kind, index }))),
    [placed],
  );
  const height = useMemo(() => SIZE.height(points), [points]);
  const [hovered, onHover] = useState<number>();
  const [zoom, onZoom] = useState<Zoom>();
  const onPick = (index: number): void => change({ seq: points[index]?.seq });
  const controls = { zoom, onHover, onPick, onZoom };
  const host = usePlot(SIZE, { points, marks, selected }, controls);
  const onKeyDown = (event: KeyboardEvent): void => {
    const marked = points.flatMap(({ miss }, index) => (miss || placed.has(index) ? index : []));
    const index = movedBy(event.key, selected, points.length, {
      ArrowLeft: -1,
      ArrowDown: -1,
      ArrowRight: 1,
      ArrowUp: 1,
      PageUp: (marked.find((each) => each > selected) ?? Infinity) - selected,
      PageDown: (marked.findLast((each) => each < selected) ?? 0) - selected,
    });
    if (index === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    onHover(undefined);
    onPick(index);
  };
  const shown = hovered ?? selected;
  const [point, chosen] = [points[shown], points[selected]];
  if (!point || !chosen) return null;
  return (
    <section className="card chart" aria-labelledby="chart-title">
      <header className="bar spread">
        <h2 id="chart-title">
          Context size <span className="muted">in tokens, per request</span>
        </h2>
        <Legend point={point} height={height} />
      </header>
      <div
        ref={host}
        className="plot"
        role="slider"
        tabIndex={0}
        aria-label="Request"
        aria-valuemin={1}
        aria-valuemax={points.length}
        aria-valuenow={selected + 1}
        aria-valuetext={describe(chosen, selected)}
        onKeyDown={onKeyDown}
      />
      <div className="readout">
        <b>{describe(point, shown)}</b>
        {placed
          .get(shown)
          ?.slice(-MAX_LISTED_MARKS)
          .map((mark) => (
            <MarkLink key={mark.seq} mark={mark} point={point} />
          ))}
        <span className="grow" />
        {zoom && (
          <button type="button" className="link" onClick={() => onZoom(undefined)}>
            Reset zoom
          </button>
        )}
        {!zoom && !placed.has(shown) && <span className="muted optional">Click or ← → to select, drag to zoom</span>}
      </div>
      {points.some(({ reported }) => reported) && (
        <CacheChart points={points} selected={selected} point={point} controls={controls} />
      )}
    </section>
  );
}
