import type * as z from "zod";

/** Puts off building a schema until it is used. Building them all would be a quarter of the time that an import takes. */
export function once<T extends object>(build: () => T): () => T {
  let built: T | undefined;
  return () => {
    built ??= build();
    return built;
  };
}

/** The type that a schema from {@link once} parses to. */
export type Parsed<Schema extends () => z.ZodType> = z.infer<ReturnType<Schema>>;
