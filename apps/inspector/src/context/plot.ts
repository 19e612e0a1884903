import uPlot from "uplot";
import type { Chart, ChartMark, ChartPoint } from "../data/types.ts";
import { compact, number } from "../ui/format.ts";
import { placeOf } from "../ui/places.ts";

export const MARKS = { overflow: "✕", checkpoint: "◆", prune: "▼" } as const;

/** The x of a point is its index plus one. */
export interface Scene {
  points: ChartPoint[];
  marks: Map<number, ChartMark[]>;
  selected: number;
}

const LANE_PX = 11;
const MAX_BARS = 250;
const FONT = "11px system-ui, sans-serif";
/** A window this far above every request would flatten them, so it is left off the scale. */
const MAX_HEADROOM = 5;

export const totalOf = ({ fixed, summary, tail }: ChartPoint): number => fixed + summary + tail;

/** An overflow belongs to the request that was refused, and any other mark to the first request that it shaped. */
export function marksByPoint({ points, marks }: Chart): Scene["marks"] {
  const placed: Scene["marks"] = new Map();
  for (const mark of marks) {
    const after = placeOf(points.length, (index) => points[index]?.seq, mark.seq);
    const index = Math.max(0, Math.min(points.length - 1, mark.kind === "overflow" ? after - 1 : after));
    placed.set(index, [...(placed.get(index) ?? []), mark]);
  }
  return placed;
}

/** Stacked by drawing each running total over the larger one before it. */
export function columnsOf(points: ChartPoint[]): uPlot.AlignedData {
  return [
    points.map((_, index) => index + 1),
    points.map(totalOf),
    points.map(({ fixed, summary }) => fixed + summary),
    points.map(({ fixed }) => fixed),
    points.map(({ window }) => window),
  ];
}

export function heightOf(points: ChartPoint[]): number {
  const peak = points.reduce((most, point) => Math.max(most, totalOf(point)), 1);
  const fits = ({ window }: ChartPoint): number => (window <= peak * MAX_HEADROOM ? window : 0);
  return points.reduce((most, point) => Math.max(most, fits(point)), peak) * 1.05;
}

/** A canvas cannot read light-dark(), so an element resolves it. */
function colourIn(element: HTMLElement, name: string): string {
  element.style.color = `var(--${name})`;
  return getComputedStyle(element).color;
}

function drawMark(ctx: CanvasRenderingContext2D, kind: ChartMark["kind"], x: number, y: number, r: number): void {
  const corners = {
    prune: [-1, -0.8, 1, -0.8, 0, 0.9],
    checkpoint: [0, -1.2, 1.1, 0, 0, 1.2, -1.1, 0],
    overflow: [-1, -1, 1, 1, 0, 0, 1, -1, -1, 1, 0, 0],
  }[kind];
  ctx.beginPath();
  for (let at = 0; at < corners.length; at += 2) ctx.lineTo(x + r * (corners[at] ?? 0), y + r * (corners[at + 1] ?? 0));
  if (kind === "overflow") ctx.stroke();
  else ctx.fill();
}

function drawOverlay(plot: uPlot, { marks, selected }: Scene, colours: Record<string, string>): void {
  const [{ ctx, bbox }, ratio] = [plot, uPlot.pxRatio];
  const xOf = (index: number): number => plot.valToPos(index + 1, "x", true);
  const inView = (x: number): boolean => x >= bbox.left && x <= bbox.left + bbox.width;
  const paint = (name: string): void => {
    ctx.fillStyle = ctx.strokeStyle = colours[name] ?? "";
  };
  ctx.save();
  ctx.setLineDash([]);
  ctx.lineWidth = 2 * ratio;
  const drawn = new Set<string>();
  for (const [index, here] of marks) {
    const x = Math.round(xOf(index));
    for (const { kind } of here) {
      if (!inView(x) || drawn.has(`${kind}${x}`)) continue;
      drawn.add(`${kind}${x}`);
      paint(kind);
      drawMark(ctx, kind, x, (Object.keys(MARKS).indexOf(kind) + 0.7) * LANE_PX * ratio, 3.8 * ratio);
    }
  }
  if (inView(xOf(selected))) {
    const width = Math.max(2 * ratio, Math.min(48 * ratio, xOf(1) - xOf(0)));
    paint("text");
    ctx.fillRect(xOf(selected) - width / 2, bbox.top + bbox.height + ratio, width, 4 * ratio);
    ctx.globalAlpha = width > 4 * ratio ? 0.16 : 0.55;
    ctx.fillRect(xOf(selected) - width / 2, bbox.top, width, bbox.height);
  }
  ctx.restore();
}

interface Wiring {
  scene(): Scene;
  onHover(index: number | undefined): void;
  onPick(index: number): void;
  onZoom(zoomed: boolean): void;
}

export function createPlot(host: HTMLElement, { scene, onHover, onPick, onZoom }: Wiring): uPlot {
  const names = ["tail", "summary", "fixed", "text", "muted", "line", ...Object.keys(MARKS)];
  const colours = Object.fromEntries(names.map((name) => [name, colourIn(host, name)]));
  const [bars, steps] = [uPlot.paths.bars?.({ size: [0.84, 40] }), uPlot.paths.stepped?.({ align: 1 })];
  const paths: uPlot.Series.PathBuilder = (plot, series, from, to) =>
    (to - from <= MAX_BARS ? bars : steps)?.(plot, series, from, to) ?? null;
  const axis = { stroke: colours.muted, font: FONT, ticks: { show: false } };
  const plot = new uPlot(
    {
      width: host.clientWidth,
      height: host.clientHeight,
      padding: [LANE_PX * 3 + 4, 20, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: true, y: false, dist: 8 } },
      scales: {
        x: { time: false, range: (_, min, max) => [Math.round(min) - 0.5, Math.round(max) + 0.5] },
        y: { range: () => [0, heightOf(scene().points)] },
      },
      axes: [
        {
          ...axis,
          size: 26,
          gap: 8,
          space: 70,
          grid: { show: false },
          incrs: [0, 1, 2, 3, 4, 5, 6].flatMap((power) => [1, 2, 5].map((each) => each * 10 ** power)),
          values: (_, ticks) => ticks.map(number),
        },
        { ...axis, size: 46, grid: { stroke: colours.line, width: 1 }, values: (_, ticks) => ticks.map(compact) },
      ],
      series: [
        {},
        ...["tail", "summary", "fixed"].map((name) => ({
          fill: colours[name],
          width: 0,
          paths,
          points: { show: false },
        })),
        { stroke: colours.text, width: 1.25, dash: [5, 4], paths: windowPath, points: { show: false } },
      ],
      hooks: {
        draw: [(self) => drawOverlay(self, scene(), colours)],
        setCursor: [({ cursor }) => onHover(cursor.idx ?? undefined)],
        setScale: [({ scales: { x }, data }) => onZoom((x?.max ?? 0) - (x?.min ?? 0) < data[0].length)],
      },
    },
    columnsOf(scene().points),
    host,
  );
  plot.over.addEventListener("click", ({ clientX }) =>
    onPick(plot.posToIdx(clientX - plot.over.getBoundingClientRect().left)),
  );
  return plot;
}

/** Draws the window as a step line across each request's full width, so that it shows even for a single request. */
function windowPath(plot: uPlot, series: number, from: number, to: number): uPlot.Series.Paths {
  const stroke = new Path2D();
  const windows = plot.data[series] ?? [];
  for (let index = from; index <= to; index++) {
    const y = plot.valToPos(windows[index] ?? 0, "y", true);
    if (index === from || windows[index] !== windows[index - 1])
      stroke.lineTo(plot.valToPos(index + 0.5, "x", true), y);
    if (index === to || windows[index] !== windows[index + 1]) stroke.lineTo(plot.valToPos(index + 1.5, "x", true), y);
  }
  return { stroke, flags: 0 };
}
