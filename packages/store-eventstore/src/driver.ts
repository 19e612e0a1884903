import type { EventStoreDBClient } from "@eventstore/db-client";
import { messageOf, RunledgerError } from "@runledger/events";
import type { Location } from "./location.ts";

/** A client with a way to close its connection, which the client itself does not offer. */
export interface ClientHandle {
  client: EventStoreDBClient;
  /** Calls that are under way may finish. */
  release(): void;
}

/** The protected members of the client that are replaced. They are those of version 6.2.1. */
interface Internals {
  supports(): Promise<boolean>;
  getChannel(): Promise<{ close(): void }>;
}

/** Loads the client, and gives a function that makes one. */
export async function loadDriver(location: Location): Promise<() => ClientHandle> {
  const driver = await import("@eventstore/db-client").catch((cause: NodeJS.ErrnoException) => {
    if (cause.code !== "ERR_MODULE_NOT_FOUND") throw cause;
    throw new RunledgerError(
      "driver_missing",
      "A ledger in EventStoreDB or KurrentDB needs its client. Run `npm install @eventstore/db-client@6`.",
      { cause },
    );
  });
  return () => handleOf(connect(driver.EventStoreDBClient, location));
}

function connect(Client: typeof EventStoreDBClient, { connectionString }: Location): EventStoreDBClient {
  try {
    return Client.connectionString(connectionString);
  } catch (cause) {
    throw new RunledgerError("invalid_input", `The EventStoreDB client refused its URL: ${messageOf(cause)}`, {
      cause,
    });
  }
}

function handleOf(client: EventStoreDBClient): ClientHandle {
  const internals = client as unknown as Internals;
  if (typeof internals.supports !== "function" || typeof internals.getChannel !== "function") {
    throw new RunledgerError(
      "driver_missing",
      "This version of the EventStoreDB client lacks members that runledger relies on. Run `npm install @eventstore/db-client@6.2.1`.",
    );
  }
  // This selects Append over BatchAppend, for which all clients in a process share one table of pending calls. One
  // broken connection empties that table, and the next reply on any other then throws where nothing can catch it.
  internals.supports = async () => false;
  const { getChannel } = internals;
  let channel: ReturnType<Internals["getChannel"]> | undefined;
  internals.getChannel = () => {
    channel = getChannel.call(client);
    return channel;
  };
  return {
    client,
    // Let calls that await the channel start before it closes. Otherwise the client throws where nothing can catch it.
    release: () =>
      void channel?.then(
        (open) => setImmediate(() => open.close()),
        () => undefined,
      ),
  };
}
