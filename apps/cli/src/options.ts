import type { Dialect, Policy, PolicyName } from "@runledger/runtime";
import { type Command, InvalidArgumentError, Option } from "commander";
import { UsageError } from "./errors.ts";

// Listed here so that `--help` need not load the library.
const DIALECTS = ["anthropic", "openai-chat", "openai-responses", "gemini", "ai-sdk"] as const satisfies Dialect[];

export function dialectOption(description: string): Option {
  return new Option("--to <dialect>", description).choices(DIALECTS);
}

const POLICIES = ["balanced", "economy", "when-full", "observe"] as const satisfies PolicyName[];

/** A policy by name, or its settings as JSON, which the library checks. */
export function policyOption(description: string): Option {
  const choices = `${POLICIES.join(", ")}, or settings as a JSON object`;
  return new Option("--policy <policy>", `${description}: ${choices}`).argParser((text): Policy => {
    try {
      return POLICIES.find((name) => name === text) ?? JSON.parse(text.trim().startsWith("{") ? text : "");
    } catch {
      throw new InvalidArgumentError(`It must be ${choices}.`);
    }
  });
}

/** Gathers the values of a repeatable option. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function positive(text: string): number {
  const value = /^\d[\d_]*$/.test(text) ? Number(text.replaceAll("_", "")) : 0;
  if (Number.isSafeInteger(value) && value > 0) return value;
  throw new InvalidArgumentError("It must be a whole number above 0.");
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

export function duration(text: string): number {
  const [, count, unit = ""] = /^(\d{1,9})([smhdw])$/.exec(text) ?? [];
  const ms = Number(count) * (UNIT_MS[unit] ?? NaN);
  if (Number.isNaN(ms))
    throw new InvalidArgumentError("It must be a number and a unit (s, m, h, d or w), such as 90d.");
  return ms;
}

export function upstreamUrl(text: string): URL {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  // The value is not quoted, since it may hold a key.
  throw new UsageError("--upstream must be an http or https URL, with no user or password in it.");
}

export function pageBytesOption(): Option {
  const description = "the size of a page, from 256 to 65536 (default: from the session's window)";
  return new Option("--max-bytes <bytes>", description).argParser((text) => {
    const bytes = positive(text);
    if (bytes >= 256 && bytes <= 65_536) return bytes;
    throw new InvalidArgumentError("It must be from 256 to 65536.");
  });
}

/** An event is named by its seq, or else by an id or a ref, which the library checks. */
export function eventName(text: string): number | string {
  return /^\d{1,15}$/.test(text) ? Number(text) : text;
}

/** The flags of a command that cannot be undone, which takes --yes or --dry-run. */
export function confirmed<Flags extends { dryRun?: boolean }>(command: Command): Flags {
  const flags = command.optsWithGlobals<Flags & { yes?: boolean }>();
  if (flags.yes || flags.dryRun) return flags;
  throw new UsageError("This cannot be undone. Add --yes to do it, or --dry-run to see what it would do.");
}
