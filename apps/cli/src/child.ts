// Another program, run in front of a gateway of ours.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { UsageError } from "./errors.ts";

/** How long a program gets to end by itself, and then to obey SIGTERM. */
const GRACE_MS = 2000;

/** The variables by which the vendors' clients, and most programs that use them, take another base URL. */
export function baseUrlVariables(gateway: string): Record<string, string> {
  const direct = [process.env.NO_PROXY ?? process.env.no_proxy, "127.0.0.1"].filter(Boolean).join();
  return {
    ANTHROPIC_BASE_URL: gateway,
    OPENAI_BASE_URL: `${gateway}/v1`,
    OPENAI_API_BASE: `${gateway}/v1`,
    GOOGLE_GEMINI_BASE_URL: gateway,
    NO_PROXY: direct,
    no_proxy: direct,
  };
}

/** Runs a program on this terminal, and gives its exit status as a shell would. Once `stop` resolves, it is ended. */
export async function runChild(
  [program = "", ...args]: readonly string[],
  env: NodeJS.ProcessEnv,
  stop: Promise<unknown>,
): Promise<number> {
  // In a group of its own, what it has started can be ended with it. But such a group cannot read a terminal.
  const detached = !process.stdin.isTTY && process.platform !== "win32";
  const child = spawn(program, args, { stdio: "inherit", env: { ...process.env, ...env }, detached });
  // A terminal sends its interrupt to the child too, which may take it as something less than an end.
  const ignore = (): void => {};
  const pass = (signal: NodeJS.Signals): void => {
    try {
      if (child.pid) process.kill(detached ? -child.pid : child.pid, signal);
    } catch {
      // It has ended already.
    }
  };
  const onInterrupt = process.stdin.isTTY ? ignore : pass;
  process.on("SIGINT", onInterrupt).on("SIGTERM", pass);
  let isStopped = false;
  void stop.then(async () => {
    isStopped = true;
    for (const signal of ["SIGTERM", "SIGKILL"] as const)
      if (child.exitCode === null && child.signalCode === null) pass(await sleep(GRACE_MS, signal, { ref: false }));
  });
  try {
    const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    if (isStopped && detached) pass("SIGKILL");
    return code ?? 128 + constants.signals[signal];
  } catch (error) {
    throw new UsageError(`Cannot run ${JSON.stringify(program)}: ${(error as NodeJS.ErrnoException).code}.`);
  } finally {
    process.off("SIGINT", onInterrupt).off("SIGTERM", pass);
  }
}
