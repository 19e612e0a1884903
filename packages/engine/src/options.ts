// What the schemas of options are made of. Each is optional, and an option that is `undefined` counts as absent.
import { firstProblem, formatPath, isJsonObject, quote, RunledgerError } from "@runledger/events";
import * as z from "zod";

export const flag = z.boolean().optional();
export const text = z.string().optional();
export const texts = z.array(z.string()).readonly().optional();
export const number = z.number().optional();
export const object = z.custom<object>(isJsonObject, "an object is required").optional();
/** A longer wait overflows a timer. */
export const duration = z
  .number()
  .positive()
  .lt(2 ** 31)
  .optional();
/** `Infinity` lifts a bound. */
export const bound = z.union([z.int().nonnegative(), z.literal(Infinity)], "a whole number is required").optional();
/** Checked by shape, because `instanceof` fails for a signal from another realm. */
export const signal = z
  .custom<AbortSignal>((value) => "aborted" in Object(value), "an AbortSignal is required")
  .optional();
/** For runledger's own programs, and so not offered in errors. */
export const internal = z.unknown().optional();

export function callback<F = (...args: never[]) => unknown>(): z.ZodOptional<z.ZodType<F, F>> {
  return z.custom<F>((value) => typeof value === "function", "a function is required").optional();
}

export function flagOr<F>(): z.ZodOptional<z.ZodType<boolean | F, boolean | F>> {
  const isEither = (value: unknown): boolean => typeof value === "boolean" || typeof value === "function";
  return z.custom<boolean | F>(isEither, "true, false or a function is required").optional();
}

/** For an option that is validated where it is used, with a better error than a schema could give. */
export function checkedInUse<T = unknown>(): z.ZodOptional<z.ZodType<T, T>> {
  return z.custom<T>().optional();
}

/**
 * `z.strictObject`, typed so that the published declarations keep each option's doc comment. Those of a shape that is
 * spread in from another file are kept only if the interface names that shape's type first.
 */
export function optionsSchema<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape) as z.ZodObject<Shape, z.core.$strict>;
}

/** Refuses options that `call` does not have, or of the wrong type: a misspelt `dryRun` must not pass for its default. */
export function checkOptions(call: string, options: unknown, schema: z.ZodObject): void {
  const refuse = (problem: string): never => {
    throw new RunledgerError("invalid_input", problem);
  };
  const offered = (): string =>
    Object.keys(schema.shape)
      .filter((name) => schema.shape[name] !== internal)
      .join(", ");
  if (!isJsonObject(options)) refuse(`${call} takes a plain object of options. It takes ${offered()}.`);
  const given = Object.fromEntries(Object.entries(Object(options)).filter(([, value]) => value !== undefined));
  // Compiling a validator takes longer than it saves on so few fields.
  const issues = schema.safeParse(given, { jitless: true }).error?.issues;
  if (!issues) return;
  const unknown = Object.keys(given).find((name) => !Object.hasOwn(schema.shape, name));
  if (unknown !== undefined) refuse(`${call} has no option ${quote(unknown)}. It takes ${offered()}.`);
  const { path, message } = firstProblem(issues);
  if (!Object.hasOwn(given, String(path[0]))) refuse(`${call} needs \`${String(path[0])}\`.`);
  refuse(`Invalid ${formatPath("", path)} for ${call}: ${message}.`);
}
