/**
 * Yields what `work` emits as it comes, and then returns or throws as `work` does. The work never waits for the reader,
 * so a reader that walks away cannot hold up the session.
 */
export async function* relay<Item, Result>(
  work: (emit: (item: Item) => void) => Promise<Result>,
): AsyncGenerator<Item, Result> {
  const queue: Item[] = [];
  let ended = false;
  let wake = (): void => {};
  const end = (): void => {
    ended = true;
    wake();
  };
  const result = work((item) => {
    queue.push(item);
    wake();
  });
  result.then(end, end);
  while (!ended || queue.length > 0) {
    if (queue.length > 0) yield* queue.splice(0);
    else await new Promise<void>((resolve) => (wake = resolve));
  }
  return result;
}
