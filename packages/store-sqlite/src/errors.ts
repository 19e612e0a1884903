import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, RunledgerError } from "@runledger/events";

function sqliteCode(error: unknown): string {
  const code: unknown = error instanceof Error && "code" in error ? error.code : undefined;
  return typeof code === "string" && code.startsWith("SQLITE_") ? code : "";
}

/** Whether SQLite found the file itself damaged. */
export function isCorruption(error: unknown): boolean {
  return /^SQLITE_(CORRUPT|NOTADB)/.test(sqliteCode(error));
}

/** Whether the error came from SQLite or the file system, and not from our code or the caller's. */
export function isStorageError(error: unknown): boolean {
  return sqliteCode(error) !== "" || (error instanceof Error && "syscall" in error);
}

/** Whether the error, or its cause, is that another connection holds a lock. */
export function isBusy(error: unknown): boolean {
  return sqliteCode(error instanceof RunledgerError ? error.cause : error).startsWith("SQLITE_BUSY");
}

/** An error that `whenUnlocked` retries, as it does SQLite's own SQLITE_BUSY. */
export function busy(reason: string): Error {
  return Object.assign(new Error(reason), { code: "SQLITE_BUSY" });
}

/** Runs `work`, and again while another connection holds the lock that it needs. */
export async function whenUnlocked<T>(waitMs: number, work: () => T | Promise<T>): Promise<T> {
  for (let deadline: number | undefined; ; await sleep(Math.random() * 4)) {
    try {
      return await work();
    } catch (error) {
      deadline ??= performance.now() + waitMs;
      if (!isBusy(error) || performance.now() >= deadline) throw error;
    }
  }
}

export function storeFailed(path: string, cause: unknown): RunledgerError {
  return new RunledgerError("store_failed", `Cannot use ${path}: ${messageOf(cause)}.`, { cause });
}
