import type { Dialect, Ledger, LedgerOptions, Policy, PolicyName, Session, SessionOptions } from "@runledger/runtime";
import { InvalidArgumentError, Option } from "commander";
import { defaultExport } from "./modules.ts";
import { warn } from "./output.ts";

/** The options that every command takes. */
export interface Common {
  store: string;
  projections?: string;
  redact?: string;
  json?: boolean;
}

// Listed here so that `--help` need not load the library.
const DIALECTS = ["anthropic", "openai-chat", "openai-responses", "gemini", "ai-sdk"] as const satisfies Dialect[];

export function dialectOption(description: string): Option {
  return new Option("--to <dialect>", description).choices(DIALECTS);
}

const POLICIES = ["balanced", "economy", "when-full"] as const satisfies PolicyName[];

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

export async function commonOptions({ projections, redact }: Common): Promise<LedgerOptions> {
  return { projections, redact: redact === undefined ? undefined : await defaultExport(redact, "a function") };
}

export async function openStore(common: Common, create: boolean): Promise<Ledger> {
  const { openLedger } = await import("@runledger/runtime");
  return openLedger(common.store, {
    ...(await commonOptions(common)),
    create,
    onNotice: ({ level, message }) => {
      if (level === "warning") warn(`warning: ${message}`);
    },
  });
}

/** Opens the store, and closes it afterwards. Unless asked to, it creates nothing. */
export async function withLedger<T>(common: Common, work: (ledger: Ledger) => Promise<T>, create = false): Promise<T> {
  const ledger = await openStore(common, create);
  try {
    return await work(ledger);
  } finally {
    await ledger.close();
  }
}

export function withSession<T>(
  common: Common,
  id: string,
  work: (session: Session) => Promise<T>,
  options: SessionOptions = {},
): Promise<T> {
  return withLedger(common, async (ledger) => work(await ledger.session(id, { ...options, create: false })));
}
