import {
  type KeyboardEvent,
  type ReactNode,
  type RefObject,
  useEffect,
  useEffectEvent,
  useMemo,
  useRef,
  useState,
} from "react";
import type uPlot from "uplot";
import type { Chart, ChartMark, ChartPoint } from "../data/types.ts";
import { change, viewHref } from "../shell/route.ts";
import { useTheme } from "../shell/theme.tsx";
import { compact, number } from "../ui/format.ts";
import { movedBy } from "../ui/places.ts";
import { plain } from "../ui/text.tsx";
import { columnsOf, createPlot, heightOf, MARKS, marksByPoint, type Scene, totalOf } from "./plot.ts";

const MAX_LISTED_MARKS = 4;

function Legend({ point, height }: { point: ChartPoint; height: number }): ReactNode {
  return (
    <ul className="legend" aria-label="Legend">
      {(["fixed", "summary", "tail", "window"] as const).map((name) => (
        <li key={name}>
          <i className={`swatch ${name}`} />
          {name} <b>{number(point[name])}</b>
          {point[name] > height && "(off the scale)"}
        </li>
      ))}
      {Object.entries(MARKS).map(([kind, symbol]) => (
        <li key={kind}>
          <i className={kind} aria-hidden="true">
            {symbol}
          </i>
          {kind}
        </li>
      ))}
    </ul>
  );
}

function Mark({ mark, point }: { mark: ChartMark; point: ChartPoint }): ReactNode {
  const { kind, seq, label, tokensBefore, tokensAfter } = mark;
  const sizes = [tokensBefore, tokensAfter].flatMap((tokens) => (tokens === undefined ? [] : compact(tokens)));
  return (
    <a href={viewHref(kind === "checkpoint" ? "checkpoints" : "timeline", { seq })} title={plain(label)}>
      <i className={kind} aria-hidden="true">
        {MARKS[kind]}
      </i>{" "}
      {seq > point.seq && "then "}
      {kind} #{seq} {sizes.length > 0 && `(${sizes.join(" → ")})`}
    </a>
  );
}

function describe(point: ChartPoint, index: number): string {
  const size = `${number(totalOf(point))} tokens, ${Math.round((totalOf(point) / point.window) * 100)}% of the window`;
  return `Request ${number(index + 1)} at #${point.seq}: ${size}${point.erased ? ", erased" : ""}`;
}

interface Plot {
  host: RefObject<HTMLDivElement | null>;
  zoomed: boolean;
  unzoom(): void;
}

function usePlot(scene: Scene, onHover: (index?: number) => void, onPick: (index: number) => void): Plot {
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [zoomed, onZoom] = useState(false);
  const [theme, current, pick] = [useTheme(), useEffectEvent(() => scene), useEffectEvent(onPick)];
  const isZoomed = useEffectEvent(() => zoomed);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the colours are read when the plot is made
  useEffect(() => {
    const element = host.current;
    if (!element) return;
    const made = createPlot(element, { scene: current, onHover, onPick: pick, onZoom });
    const observer = new ResizeObserver(() =>
      made.setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    observer.observe(element);
    plot.current = made;
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [theme, onHover]);
  useEffect(() => plot.current?.setData(columnsOf(scene.points), !isZoomed()), [scene.points]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the overlay reads the selection as it draws
  useEffect(() => plot.current?.redraw(false), [scene.selected]);
  return { host, zoomed, unzoom: () => plot.current?.setData(plot.current.data) };
}

export function SizeChart({ chart, selected }: { chart: Chart; selected: number }): ReactNode {
  const { points } = chart;
  const marks = useMemo(() => marksByPoint(chart), [chart]);
  const height = useMemo(() => heightOf(points), [points]);
  const [hovered, setHovered] = useState<number>();
  const pick = (index: number): void => change({ seq: points[index]?.seq });
  const { host, zoomed, unzoom } = usePlot({ points, marks, selected }, setHovered, pick);
  const onKeyDown = (event: KeyboardEvent): void => {
    const marked = [...marks.keys()];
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
    setHovered(undefined);
    pick(index);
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
        {marks
          .get(shown)
          ?.slice(-MAX_LISTED_MARKS)
          .map((mark) => (
            <Mark key={mark.seq} mark={mark} point={point} />
          ))}
        <span className="grow" />
        {zoomed && (
          <button type="button" className="link" onClick={unzoom}>
            Reset zoom
          </button>
        )}
        {!zoomed && !marks.has(shown) && <span className="muted optional">Click or ← → to select, drag to zoom</span>}
      </div>
    </section>
  );
}
