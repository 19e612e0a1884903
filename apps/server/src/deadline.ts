/** What `work` gives, or `undefined` if it takes longer. A store that is out of reach retries for many seconds. */
export async function within<T>(timeoutMs: number, work: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(resolve, timeoutMs, undefined).unref();
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}
