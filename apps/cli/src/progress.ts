import { warn } from "./output.ts";

export type Progress = (label: string, done: number, total: number) => void;

/** A short operation says nothing, and a long one does not flood a log. */
const QUIET_MS = 2000;
const LINE_EVERY_MS = 5000;

/** Reports as plain lines, for a log or a pipe. A new label, which is a new phase, waits less for its line. */
export function progressLines(write: (line: string) => void, now: () => number = () => performance.now()): Progress {
  let last: { atMs: number; label?: string } = { atMs: now() };
  return (label, done, total) => {
    if (now() - last.atMs < (label === last.label ? LINE_EVERY_MS : QUIET_MS)) return;
    last = { atMs: now(), label };
    write(total > 0 ? `${label} ${Math.min(100, Math.floor((100 * done) / total))}%` : label);
  };
}

/** Runs `work` with its progress on standard error: a bar on a terminal, and otherwise an occasional line. */
export async function withProgress<T>(work: (progress: Progress) => Promise<T>): Promise<T> {
  if (!process.stderr.isTTY) return work(progressLines(warn));
  const { SingleBar } = await import("cli-progress");
  const bar = new SingleBar({ format: "{label} [{bar}] {percentage}%", clearOnComplete: true, barsize: 30 });
  let started = false;
  try {
    return await work((label, done, total) => {
      if (!started) bar.start(total, done, { label });
      started = true;
      bar.setTotal(total);
      bar.update(done, { label });
    });
  } finally {
    bar.stop();
  }
}
