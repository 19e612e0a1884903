let loading: Promise<typeof import("./on-demand.ts")> | undefined;

/** Loads the code for model calls, tools and Read. Callers share one promise, so they go on in the order they came. */
export function onDemand(): Promise<typeof import("./on-demand.ts")> {
  loading ??= import("./on-demand.ts");
  return loading;
}
