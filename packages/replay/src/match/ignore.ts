import { quote, RunledgerError } from "@runledger/events";

export type Path = readonly (string | number)[];

const PARTS = ["system", "tools", "results"] as const;

const PATTERNS = new Map([
  [
    "timestamps",
    /(?<!\d)(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d|\s[AP]M)?(?!\d)|(?<!\d)\d{4}-\d\d-\d\d(?![T ]\d\d:|\d)/g,
  ],
  ["uuids", /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi],
]);

const NAMES = [...PARTS, ...PATTERNS.keys()];

/** One step of a path: a name, `[3]`, `[*]`, or a quoted name in brackets. */
const STEP = /(?:^|\.)([^.[\]\s]+)|\[(\d+|\*)\]|\[("(?:[^"\\]|\\["\\])*")\]/gy;

function stepsOf(path: string): string[] {
  const steps = [...path.matchAll(STEP)];
  const isMisspelt = NAMES.includes(`${path}s`);
  if (path !== "" && !isMisspelt && steps.map(([step]) => step).join("") === path)
    return steps.map(([, name, index, quoted = ""]) => name ?? index ?? JSON.parse(quoted));
  throw new RunledgerError(
    "invalid_input",
    `Cannot ignore ${quote(path)}. Give one of ${NAMES.join(", ")}, or a path such as messages[*].name.`,
  );
}

/** What a caller lets differ between a request and its recording. */
export class Ignored {
  readonly #parts = new Set<string>();
  readonly #paths: string[][] = [];
  readonly #patterns: RegExp[] = [];

  constructor(ignore: readonly (string | RegExp)[] = []) {
    for (const each of ignore) {
      const pattern = typeof each === "string" ? PATTERNS.get(each) : each;
      if (pattern) this.#patterns.push(new RegExp(pattern.source, `${pattern.flags.replace(/[gy]/g, "")}g`));
      else if (PARTS.some((part) => part === each)) this.#parts.add(String(each));
      else this.#paths.push(stepsOf(String(each)));
    }
  }

  hasPart(part: (typeof PARTS)[number]): boolean {
    return this.#parts.has(part);
  }

  hasPath(path: Path): boolean {
    return this.#paths.some(
      (steps) => steps.length <= path.length && steps.every((step, at) => step === "*" || step === String(path[at])),
    );
  }

  /** A text with a mark in the place of all that may differ. */
  masked(text: string): string {
    return this.#patterns.reduce((masked, pattern) => masked.replace(pattern, "<ignored>"), text);
  }
}
