import type { Readable } from "node:stream";
import type {
  AllStreamResolvedEvent,
  AllStreamSubscription,
  BaseOptions,
  EventStoreDBClient,
  Position,
  RecordedEvent,
} from "@eventstore/db-client";
import type { Connection } from "./connection.ts";

/** An event, or the server's checkpoint with no event. Everything before `position` has been delivered already. */
export interface Item {
  position: Position;
  event?: RecordedEvent;
}

/** The client stops reading when this many items are buffered, so a slow watcher cannot fill memory. */
const BUFFERED_ITEMS = 256;
/** The server sends a checkpoint after looking at this many windows of this many events. */
const CHECKPOINTS = { checkpointInterval: 8, maxSearchWindow: 32 };

/** One subscription to `$all`, with its events and checkpoints in one order. */
export class Subscription {
  /** Why it ended, if it broke. */
  failure: unknown;
  readonly #source: AllStreamSubscription;
  readonly #confirmed: Promise<void>;
  readonly #stops: readonly AbortSignal[];
  readonly #quietMs: number;
  #wake = (): void => undefined;
  #closed = false;

  /** Subscribes to the streams whose names start with `prefix`, after a position or from the beginning. */
  static open(
    connection: Connection,
    prefix: string,
    after: Position | undefined,
    stop: AbortSignal,
  ): Promise<Subscription> {
    return connection.call(async (client, options, abandoned) => {
      const source = subscribe(client, options, prefix, after);
      const subscription = new Subscription(source, [stop, connection.closed], connection.location.deadlineMs);
      abandoned.addEventListener("abort", subscription.close);
      try {
        await subscription.#confirmed;
        return subscription;
      } catch (error) {
        subscription.close();
        throw error;
      }
    }, stop);
  }

  private constructor(source: AllStreamSubscription, stops: readonly AbortSignal[], quietMs: number) {
    this.#source = source;
    this.#stops = stops;
    this.#quietMs = quietMs;
    this.#confirmed = new Promise((resolve, reject) => {
      const fail = (error: unknown): void => {
        if (!this.#closed) this.failure ??= error;
        reject(error);
        this.#wake();
      };
      source
        .on("confirmation", resolve)
        .on("error", fail)
        .on("end", () => fail(new Error("the subscription ended")));
    });
    source.on("readable", () => this.#wake());
    for (const signal of stops) signal.addEventListener("abort", this.close);
  }

  /**
   * Waits for items, and returns those that have arrived. Returns none if the subscription has ended, or has been quiet
   * for a whole deadline: only subscribing again tells an idle server from a stuck one.
   */
  async take(): Promise<Item[]> {
    const quiet = setTimeout(this.close, this.#quietMs);
    const items: Item[] = [];
    try {
      while (!this.#closed && !this.failure && items.length < BUFFERED_ITEMS) {
        const next = this.#source.read() as AllStreamResolvedEvent | Item | null;
        if (next === null && items.length > 0) break;
        if (next === null) await this.#arrival();
        else if ("position" in next) items.push(next);
        else if (next.event) items.push({ position: next.event.position, event: next.event });
      }
      return items;
    } finally {
      clearTimeout(quiet);
    }
  }

  readonly close = (): void => {
    if (this.#closed) return;
    this.#closed = true;
    for (const signal of this.#stops) signal.removeEventListener("abort", this.close);
    this.#source.unsubscribe().catch(() => undefined);
    // What is still on its way is read and dropped, or the call would never end.
    this.#source.removeAllListeners("readable").resume();
    this.#wake();
  };

  async #arrival(): Promise<void> {
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
    });
    // The rest of what came in the same packet joins the batch.
    await new Promise(setImmediate);
  }
}

function subscribe(
  client: EventStoreDBClient,
  options: BaseOptions,
  prefix: string,
  after?: Position,
): AllStreamSubscription {
  const source: AllStreamSubscription = client.subscribeToAll(
    {
      ...options,
      fromPosition: after ?? "start",
      filter: {
        filterOn: "streamName",
        prefixes: [prefix],
        ...CHECKPOINTS,
        // This is called while earlier events still wait in the buffer, so the checkpoint queues up behind them.
        checkpointReached: (_, position) => void (source as unknown as Readable).push({ position } satisfies Item),
      },
    },
    { highWaterMark: BUFFERED_ITEMS },
  );
  return source;
}
