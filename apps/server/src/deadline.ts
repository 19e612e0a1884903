/** The result of `work`, or `undefined` after the timeout. An unreachable store would retry for many seconds. */
export async function within<T>(timeoutMs: number, work: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(resolve, timeoutMs, undefined).unref();
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}
