import uPlot from "uplot";
import type { ChartPoint } from "../data/types.ts";
import { compact, number } from "../ui/format.ts";
import { drawMarks, LANE_PX, MARKS, type Mark, markedAt } from "./marks.ts";
import type { Panel } from "./panels.ts";

/** The x of a point is its index plus one. */
export interface Scene {
  points: ChartPoint[];
  marks: Mark[];
  selected: number;
  zoom: Zoom | undefined;
}

export interface Wiring {
  scene(): Scene;
  onHover(index: number | undefined): void;
  onPick(index: number): void;
  onZoom(zoom: Zoom | undefined): void;
}

export interface Zoom {
  min: number;
  max: number;
}

const MAX_BARS = 250;
const FONT = "11px system-ui, sans-serif";

const rangeOf = ({ points, zoom }: Scene): [number, number] => [
  (zoom?.min ?? 1) - 0.5,
  (zoom?.max ?? points.length) + 0.5,
];

export function columnsOf({ layers, limit }: Panel, points: ChartPoint[]): uPlot.AlignedData {
  const series = [...Object.values(layers), ...(limit ? [limit] : [])];
  return [points.map((_, index) => index + 1), ...series.map((each) => points.map((point) => each(point) ?? 0))];
}

/** A canvas cannot read light-dark(), so an element resolves it. */
function coloursIn(element: HTMLElement, names: string[]): (name: string) => string {
  const colours = new Map<string, string>();
  for (const name of names) {
    element.style.color = `var(--${name})`;
    colours.set(name, getComputedStyle(element).color);
  }
  return (name) => colours.get(name) ?? "";
}

function drawOverlay(plot: uPlot, { marks, selected }: Scene, colourOf: (name: string) => string): void {
  const [{ ctx, bbox }, ratio] = [plot, uPlot.pxRatio];
  const x = plot.valToPos(selected + 1, "x", true);
  ctx.save();
  ctx.setLineDash([]);
  drawMarks(plot, marks, colourOf);
  if (x >= bbox.left && x <= bbox.left + bbox.width) {
    const width = Math.max(2 * ratio, Math.min(48 * ratio, plot.valToPos(selected + 2, "x", true) - x));
    ctx.fillStyle = colourOf("text");
    ctx.fillRect(x - width / 2, bbox.top + bbox.height + ratio, width, 4 * ratio);
    ctx.globalAlpha = width > 4 * ratio ? 0.16 : 0.55;
    ctx.fillRect(x - width / 2, bbox.top, width, bbox.height);
  }
  ctx.restore();
}

function axesOf(colourOf: (name: string) => string): uPlot.Axis[] {
  const axis = { stroke: colourOf("muted"), font: FONT, ticks: { show: false } };
  return [
    {
      ...axis,
      size: 26,
      gap: 8,
      space: 70,
      grid: { show: false },
      incrs: [0, 1, 2, 3, 4, 5, 6].flatMap((power) => [1, 2, 5].map((each) => each * 10 ** power)),
      values: (_, ticks) => ticks.map(number),
    },
    {
      ...axis,
      size: 46,
      space: 24,
      grid: { stroke: colourOf("line"), width: 1 },
      values: (_, ticks) => ticks.map(compact),
    },
  ];
}

export function createPlot(host: HTMLElement, panel: Panel, wiring: Wiring): uPlot {
  const { scene, onHover, onZoom } = wiring;
  const layers = Object.keys(panel.layers);
  const colourOf = coloursIn(host, [...layers, ...panel.marks, "text", "muted", "line"]);
  const bars = uPlot.paths.bars?.({ size: [0.84, 40] });
  const paths: uPlot.Series.PathBuilder = (plot, series, from, to) =>
    to - from <= MAX_BARS ? (bars?.(plot, series, from, to) ?? null) : areaPath(plot, series, from, to);
  const points = { show: false };
  const lanes = Math.max(...panel.marks.map((kind) => MARKS[kind].lane)) + 1;
  const limit = { stroke: colourOf("text"), width: 1.25, dash: [5, 4], paths: linePath, points };
  const plot = new uPlot(
    {
      width: host.clientWidth,
      height: host.clientHeight,
      padding: [LANE_PX * lanes + 6, 20, 0, 0],
      legend: { show: false },
      // A drag zooms every plot of the chart, so it is reported and not applied.
      cursor: { y: false, points, drag: { x: true, y: false, dist: 8, setScale: false } },
      scales: {
        x: { time: false, range: () => rangeOf(scene()) },
        y: { range: () => [0, panel.height(scene().points)] },
      },
      axes: axesOf(colourOf),
      series: [
        {},
        ...layers.map((name) => ({ fill: colourOf(name), width: 0, paths, points })),
        ...(panel.limit ? [limit] : []),
      ],
      hooks: {
        draw: [(self) => drawOverlay(self, scene(), colourOf)],
        setCursor: [({ cursor }) => onHover(cursor.idx ?? undefined)],
        setSelect: [(self) => zoomToSelection(self, onZoom)],
      },
    },
    columnsOf(panel, scene().points),
    host,
  );
  followPointer(plot, wiring);
  return plot;
}

function zoomToSelection(plot: uPlot, onZoom: Wiring["onZoom"]): void {
  const { left, width } = plot.select;
  if (width === 0) return;
  onZoom({ min: plot.posToIdx(left) + 1, max: plot.posToIdx(left + width) + 1 });
  plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
}

/** The plot's own cursor ends below the lanes, so the marks there are looked for here. */
function followPointer(plot: uPlot, { scene, onHover, onPick, onZoom }: Wiring): void {
  const { root, over } = plot;
  const isOverBars = ({ target }: MouseEvent): boolean => over.contains(target as Node);
  root.addEventListener("click", (event) => {
    const index = isOverBars(event)
      ? plot.posToIdx(event.clientX - over.getBoundingClientRect().left)
      : markedAt(plot, scene().marks, event);
    if (index !== undefined) onPick(index);
  });
  root.addEventListener("dblclick", () => onZoom(undefined));
  root.addEventListener("mousemove", (event) => {
    if (isOverBars(event)) return;
    const index = markedAt(plot, scene().marks, event);
    root.style.cursor = index === undefined ? "" : "pointer";
    onHover(index);
  });
  root.addEventListener("mouseleave", () => onHover(undefined));
}

/** A step line across each request's full width, so that it shows even for a single request. */
function stepsOf(plot: uPlot, series: number, from: number, to: number): Path2D {
  const path = new Path2D();
  const values = plot.data[series] ?? [];
  for (let index = from; index <= to; index++) {
    const y = plot.valToPos(values[index] ?? 0, "y", true);
    if (index === from || values[index] !== values[index - 1]) path.lineTo(plot.valToPos(index + 0.5, "x", true), y);
    if (index === to || values[index] !== values[index + 1]) path.lineTo(plot.valToPos(index + 1.5, "x", true), y);
  }
  return path;
}

function linePath(plot: uPlot, series: number, from: number, to: number): uPlot.Series.Paths {
  return { stroke: stepsOf(plot, series, from, to), flags: 0 };
}

function areaPath(plot: uPlot, series: number, from: number, to: number): uPlot.Series.Paths {
  const fill = stepsOf(plot, series, from, to);
  for (const x of [to + 1.5, from + 0.5]) fill.lineTo(plot.valToPos(x, "x", true), plot.valToPos(0, "y", true));
  return { fill, flags: 0 };
}
