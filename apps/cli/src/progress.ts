export type Report = (label: string, done: number, total: number) => void;

/** Runs `work` with a progress bar on standard error, if that is a terminal. */
export async function withProgress<T>(work: (report: Report) => Promise<T>): Promise<T> {
  if (!process.stderr.isTTY) return work(() => undefined);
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
