import {
  firstProblem,
  formatPath,
  InvalidEventError,
  isJsonObject,
  once,
  type Payload,
  prepareEvent,
  quote,
  RunledgerError,
} from "@runledger/events";
import * as z from "zod";

/** What one option may be. Each is built on first use, so a call pays only for the options that it gives. */
export type Rule = () => z.ZodType;
/** A rule for every option, so that a new one does not compile without. */
export type Rules<Options> = Record<keyof Options, Rule>;

export const flag = once(() => z.boolean());
export const text = once(() => z.string());
export const texts = once(() => z.array(z.string()));
export const number = once(() => z.number());
export const object = once(() => z.custom(isJsonObject, "an object is required"));
export const callback = once(() => z.custom((value) => typeof value === "function", "a function is required"));
/** A longer wait overflows a timer. */
export const duration = once(() =>
  z
    .number()
    .positive()
    .lt(2 ** 31),
);
/** `Infinity` lifts a bound. */
export const count = once(() => z.union([z.int().nonnegative(), z.literal(Infinity)], "a whole number is required"));
export const seq = once(() => z.int().nonnegative());
export const approval = once(() => z.union([flag(), callback()], "true, false or a function is required"));
export const history = once(() =>
  z.enum(
    ["full", "new"],
    '"full" is required if each request holds the whole history, or "new" if the ledger is to supply that',
  ),
);
/** By shape, because a signal may come from another realm. */
export const signal = once(() => z.custom((value) => "aborted" in Object(value), "an AbortSignal is required"));
/** Whatever uses the value checks it, and can say more of what is wrong. */
export const checkedInUse = once(() => z.unknown());
/** For runledger's own programs, and so not offered in errors. */
export const internal = once(() => z.unknown());

/**
 * Refuses options that `call` does not have, or of the wrong type: a misspelt `dryRun` or `approval` must not pass for
 * its default. An option that is `undefined` counts as absent.
 */
export function checkOptions(
  call: string,
  options: unknown,
  rules: Readonly<Record<string, Rule>>,
  required: readonly string[] = [],
): void {
  if (!isJsonObject(options)) throw invalid(`${call} takes a plain object of options. ${choices(rules)}`);
  for (const name in options) {
    const value = options[name];
    if (value === undefined) continue;
    const rule = Object.hasOwn(rules, name) ? rules[name] : undefined;
    if (!rule) throw invalid(`${call} has no option ${quote(name)}. ${choices(rules)}`);
    const error = rule === checkedInUse ? undefined : rule().safeParse(value).error;
    if (!error) continue;
    const { path, message } = firstProblem(error.issues);
    throw invalid(`Invalid ${formatPath(name, path)} for ${call}: ${message}.`);
  }
  for (const name of required) if (options[name] === undefined) throw invalid(`${call} needs \`${name}\`.`);
}

/** The settings in their stored form. It throws if one is invalid. */
export function checkSettings(settings: object): Payload<"session.configured"> {
  if (Object.keys(settings).length === 0) return {};
  try {
    return JSON.parse(prepareEvent({ type: "session.configured", payload: settings }, "options").text);
  } catch (error) {
    // The caller gave options, and knows of no event.
    if (!(error instanceof InvalidEventError)) throw error;
    throw invalid(`Invalid ${error.path.replace("options.payload.", "")}: ${error.problem}.`);
  }
}

function choices(rules: Readonly<Record<string, Rule>>): string {
  const names = Object.keys(rules).filter((name) => rules[name] !== internal);
  return `It takes ${names.join(", ")}.`;
}

function invalid(message: string): RunledgerError {
  return new RunledgerError("invalid_input", message);
}
