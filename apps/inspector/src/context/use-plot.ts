import { type RefObject, useEffect, useEffectEvent, useRef } from "react";
import type uPlot from "uplot";
import { useTheme } from "../shell/theme.tsx";
import type { Panel } from "./panels.ts";
import { columnsOf, createPlot, type Scene, type Wiring, type Zoom } from "./plot.ts";

/** What the chart's plots have in common. */
export interface Controls extends Omit<Wiring, "scene"> {
  zoom: Zoom | undefined;
}

/** Draws a panel in the element that gets the ref. */
export function usePlot(
  panel: Panel,
  scene: Omit<Scene, "zoom">,
  controls: Controls,
): RefObject<HTMLDivElement | null> {
  const { zoom, onHover, onZoom } = controls;
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [theme, current, onPick] = [
    useTheme(),
    useEffectEvent(() => ({ ...scene, zoom })),
    useEffectEvent(controls.onPick),
  ];
  // biome-ignore lint/correctness/useExhaustiveDependencies: the colours are read when the plot is made
  useEffect(() => {
    const element = host.current;
    if (!element) return;
    const made = createPlot(element, panel, { scene: current, onHover, onPick, onZoom });
    const observer = new ResizeObserver(() =>
      made.setSize({ width: element.clientWidth, height: element.clientHeight }),
    );
    observer.observe(element);
    plot.current = made;
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [theme, panel, onHover, onZoom]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the scale reads the zoom when it is given data
  useEffect(() => plot.current?.setData(columnsOf(panel, scene.points)), [panel, scene.points, zoom]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: the overlay reads the selection as it draws
  useEffect(() => plot.current?.redraw(false), [scene.selected]);
  return host;
}
