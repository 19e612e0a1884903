// What each of the chart's two plots shows of a point.
import type { ChartPoint } from "../data/types.ts";
import type { MarkKind } from "./marks.ts";

export interface Panel {
  /** The colour of each layer, and the height of its top. Each is drawn over the taller one before it. */
  layers: Record<string, (point: ChartPoint) => number | undefined>;
  marks: MarkKind[];
  /** A dashed line. */
  limit?(point: ChartPoint): number;
  height(points: ChartPoint[]): number;
}

/** A window this far above every request would flatten them, so it is left off the scale. */
const MAX_HEADROOM = 5;

export const totalOf = ({ fixed, summary, tail }: ChartPoint): number => fixed + summary + tail;

const highest = (points: ChartPoint[], heightOf: (point: ChartPoint) => number): number =>
  points.reduce((most, point) => Math.max(most, heightOf(point)), 1);

export const SIZE: Panel = {
  layers: { tail: totalOf, summary: ({ fixed, summary }) => fixed + summary, fixed: ({ fixed }) => fixed },
  marks: ["overflow", "checkpoint", "prune"],
  limit: ({ window }) => window,
  height(points) {
    const peak = highest(points, totalOf);
    const shownWindow = highest(points, ({ window }) => (window <= peak * MAX_HEADROOM ? window : 0));
    return Math.max(peak, shownWindow) * 1.05;
  },
};

export const CACHE: Panel = {
  layers: { uncached: ({ reported }) => reported, cached: ({ cached }) => cached },
  marks: ["expiry", "edit", "caller", "unknown"],
  height: (points) => highest(points, ({ reported = 0 }) => reported) * 1.05,
};
