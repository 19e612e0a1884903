import { binaryEvent, EventStoreDBClient } from "@eventstore/db-client";
import { describe, expect, it, onTestFinished } from "vitest";
import { all } from "../ledger/support.ts";
import { StandIn } from "./server.ts";

const event = (data = "x") => binaryEvent({ type: "t", data: Buffer.from(data) });
const revisions = async (reading) => (await all(reading)).map(({ event }) => Number(event.revision));

async function setUp() {
  const server = await StandIn.start();
  const client = EventStoreDBClient.connectionString(server.url());
  onTestFinished(() => client.dispose());
  return { server, client };
}

describe("the stand-in, as the plain client sees it", () => {
  it("knows a repeat only by the same ids at the same revision, and limits an append to 1 MiB", async () => {
    const { server, client } = await setUp();
    const append = (events, expectedRevision) => client.appendToStream("s", events, { expectedRevision });
    const [first, second] = [event(), event()];
    await append(first, "no_stream");
    await append(second, 0n);
    expect(await append({ ...first, data: Uint8Array.of(1) }, "no_stream")).toMatchObject({ nextExpectedRevision: 0n });
    for (const [events, revision] of [
      [first, 0n],
      [[second, event()], 0n],
      [event(), 5n],
    ])
      await expect(append(events, revision)).rejects.toMatchObject({ type: "wrong-expected-version" });
    await expect(append(event("x".repeat(1024 * 1024)), 1n)).rejects.toMatchObject({ maxAppendSize: 1024 * 1024 });
    expect(await revisions(client.readStream("s"))).toEqual([0, 1]);
    expect(server.calls[0].kind).toBe("batchAppend");
  });

  it("hides truncated and deleted events, shows them in $all, and scavenges all but the last", async () => {
    const { server, client } = await setUp();
    const stored = async () => revisions((await all(client.readAll())).filter(({ event }) => event.streamId === "s"));
    await client.appendToStream("s", [event(), event(), event()]);
    await client.setStreamMetadata("s", { truncateBefore: 1 });
    expect(await revisions(client.readStream("s"))).toEqual([1, 2]);
    await client.deleteStream("s");
    for (const stream of ["s", "missing"])
      await expect(all(client.readStream(stream))).rejects.toMatchObject({ type: "stream-not-found" });
    expect(await stored()).toEqual([0, 1, 2]);
    server.log.scavenge();
    expect(await stored()).toEqual([2]);
    await client.appendToStream("s", event(), { expectedRevision: "no_stream" });
    expect(await revisions(client.readStream("s"))).toEqual([3]);
  });
});
