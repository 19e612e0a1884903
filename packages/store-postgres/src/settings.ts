import { RunledgerError } from "@runledger/events";

/** What the parameters of a URL tune. The driver ignores them. */
export interface Settings {
  poolSize: number;
  /** How long a call is tried again after its first failure. */
  retryMs: number;
  /** How long the server may say nothing before its connection is given up. */
  silenceMs: number;
}

const MAX_TIMER_MS = 2 ** 31 - 1;

export function settingsOf(url: string, retryMs: number): Settings {
  const parameters = new URLSearchParams(/\?([^#]*)/.exec(url)?.[1]);
  const whole = (name: string, least: number, fallback: number): number => {
    const text = parameters.get(name) ?? String(fallback);
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= MAX_TIMER_MS) return Number(text);
    throw new RunledgerError("invalid_input", `In a PostgreSQL URL, ${name} is a whole number from ${least} up.`);
  };
  return {
    poolSize: whole("runledger_pool", 1, 10),
    retryMs: whole("runledger_retry_ms", 0, retryMs),
    silenceMs: whole("runledger_silence_ms", 1, 30_000),
  };
}
