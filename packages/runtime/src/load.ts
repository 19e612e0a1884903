export type Code = typeof import("./on-demand.ts");

/** Far deeper than a request goes, and far short of the stack's end. */
const MAX_COPY_DEPTH = 64;

let loading: Promise<Code> | undefined;
let loaded: Code | undefined;

/** Loads the code for model calls, tools and Read. Callers share one promise, so they go on in the order they came. */
export function onDemand(): Promise<Code> {
  loading ??= import("./on-demand.ts");
  return loading;
}

/** Runs `use` with that code, in this very tick once it is loaded, so that arguments are read as they were given. */
export async function whenLoaded<T>(use: (code: Code) => Promise<T>): Promise<T> {
  loaded ??= await onDemand();
  return use(loaded);
}

/** An argument for `whenLoaded` that its owner may change meanwhile. It is copied if the call waits, for code or its turn. */
export function asItStands(value: unknown, hasTurn: boolean): unknown {
  return loaded && hasTurn ? value : copyOf(value);
}

export function copyOf(value: unknown): unknown {
  return copyPlain(value, new Map(), MAX_COPY_DEPTH);
}

/** The value has not been validated, so it may hold cycles, and instances that `structuredClone` would refuse. */
function copyPlain(value: unknown, copies: Map<object, object>, depth: number): unknown {
  if (typeof value !== "object" || value === null || depth === 0) return value;
  if (!Array.isArray(value) && Object.getPrototypeOf(value) !== Object.prototype) return value;
  const known = copies.get(value);
  if (known) return known;
  const copy = Array.isArray(value) ? value.slice() : { ...value };
  copies.set(value, copy);
  for (const [key, child] of Object.entries(copy)) Reflect.set(copy, key, copyPlain(child, copies, depth - 1));
  return copy;
}
