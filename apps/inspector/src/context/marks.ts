// The marks in the lanes above a plot: where they go, how they are drawn, and which one is under the pointer.
import uPlot from "uplot";
import type { Chart, ChartMark, Miss } from "../data/types.ts";
import { placeOf } from "../ui/places.ts";

export type MarkKind = ChartMark["kind"] | Miss["cause"];

export interface Mark {
  kind: MarkKind;
  /** The index of its point. */
  index: number;
}

/** `corners` are pairs of x and y. With none it is a circle. */
export const MARKS: Record<MarkKind, { symbol: string; lane: number; corners?: number[]; isOutline?: true }> = {
  overflow: { symbol: "✕", lane: 0, corners: [-1, -1, 1, 1, 0, 0, 1, -1, -1, 1, 0, 0], isOutline: true },
  checkpoint: { symbol: "◆", lane: 1, corners: [0, -1.2, 1.1, 0, 0, 1.2, -1.1, 0] },
  prune: { symbol: "▼", lane: 2, corners: [-1, -0.8, 1, -0.8, 0, 0.9] },
  expiry: { symbol: "●", lane: 0 },
  edit: { symbol: "■", lane: 0, corners: [-0.9, -0.9, 0.9, -0.9, 0.9, 0.9, -0.9, 0.9] },
  caller: { symbol: "▲", lane: 0, corners: [-1.1, 0.9, 1.1, 0.9, 0, -1] },
  unknown: { symbol: "○", lane: 0, isOutline: true },
};

export const LANE_PX = 11;
const RADIUS_PX = 3.8;
const REACH_PX = 12;

/** An overflow belongs to the request that was refused, and any other mark to the first request that it shaped. */
export function marksByPoint({ points, marks }: Chart): Map<number, ChartMark[]> {
  const placed = new Map<number, ChartMark[]>();
  for (const mark of marks) {
    const after = placeOf(points.length, (index) => points[index]?.seq, mark.seq);
    // An imported answer that overflowed is its own point.
    const isRefused = mark.kind === "overflow" && points[after]?.seq !== mark.seq;
    const index = Math.max(0, Math.min(points.length - 1, isRefused ? after - 1 : after));
    placed.set(index, [...(placed.get(index) ?? []), mark]);
  }
  return placed;
}

/** The marks in view, with their places in CSS pixels from the plot's top left corner. */
function inView(plot: uPlot, marks: readonly Mark[]): (Mark & { x: number; y: number })[] {
  const { min = 0, max = 0 } = plot.scales.x ?? {};
  const left = plot.bbox.left / uPlot.pxRatio;
  return marks
    .filter(({ index }) => min <= index + 1 && index + 1 <= max)
    .map((mark) => ({
      ...mark,
      x: Math.round(left + plot.valToPos(mark.index + 1, "x")),
      y: (MARKS[mark.kind].lane + 0.7) * LANE_PX,
    }));
}

export function drawMarks(plot: uPlot, marks: readonly Mark[], colourOf: (name: string) => string): void {
  const [{ ctx }, ratio] = [plot, uPlot.pxRatio];
  ctx.lineWidth = 2 * ratio;
  for (const { kind, x, y } of new Map(inView(plot, marks).map((mark) => [`${mark.kind}${mark.x}`, mark])).values()) {
    const { corners, isOutline } = MARKS[kind];
    ctx.fillStyle = ctx.strokeStyle = colourOf(kind);
    ctx.beginPath();
    if (!corners) ctx.arc(x * ratio, y * ratio, (RADIUS_PX - (isOutline ? 0.8 : 0)) * ratio, 0, 2 * Math.PI);
    for (let at = 0; corners && at < corners.length; at += 2)
      ctx.lineTo((x + RADIUS_PX * (corners[at] ?? 0)) * ratio, (y + RADIUS_PX * (corners[at + 1] ?? 0)) * ratio);
    if (isOutline) ctx.stroke();
    else ctx.fill();
  }
}

/** The index of the point whose mark is nearest to the pointer, if one is within reach. */
export function markedAt(plot: uPlot, marks: readonly Mark[], { clientX, clientY }: MouseEvent): number | undefined {
  const { left, top } = plot.root.getBoundingClientRect();
  const distance = ({ x, y }: { x: number; y: number }): number => Math.hypot(left + x - clientX, top + y - clientY);
  const near = inView(plot, marks).filter((mark) => distance(mark) <= REACH_PX);
  return near.sort((a, b) => distance(a) - distance(b))[0]?.index;
}
