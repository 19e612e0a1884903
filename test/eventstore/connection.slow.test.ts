import { inspect } from "node:util";
import { EventStoreDBClient } from "@eventstore/db-client";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { batch, readAll, seqs, start } from "../contracts/records.ts";
import { StandIn } from "./server.ts";
import { callsOf, connect, isCommit, once, SHORT_DEADLINE, setUp } from "./support.ts";

describe("opening a ledger in EventStoreDB", () => {
  it("makes nothing without `create`, and leaves a newer layout alone", async () => {
    const server = await StandIn.start();
    await expect(connect(server.url(), false)).rejects.toMatchObject({ code: "store_not_found" });
    expect(server.log.all).toEqual([]);
    await Promise.all([connect(server.url()), connect(server.url())]);
    await connect(server.url(), false);
    server.log.put("runledger.ledger", "layout", { version: 2 });
    await expect(connect(server.url())).rejects.toMatchObject({ code: "unsupported_format" });
    expect(server.log.all).toHaveLength(2);
  });

  it.each(["supports", "getChannel"])("names the version to install if the client has no %s", async (member) => {
    const url = (await StandIn.start()).url();
    const client = Object.assign(EventStoreDBClient.connectionString(url), { [member]: undefined });
    const spy = vi.spyOn(EventStoreDBClient, "connectionString").mockReturnValue(client);
    onTestFinished(() => spy.mockRestore());
    await expect(connect(url)).rejects.toMatchObject({
      code: "driver_missing",
      message: expect.stringContaining("@6.2.1"),
    });
  });

  it("keeps ledgers with different prefixes apart", async () => {
    const { server, store } = await setUp({ options: "prefix=a" });
    const other = await connect(server.url("prefix=ab"));
    const infos = [await start(store), await start(other)];
    expect([await store.listSessions(""), await other.listSessions("")]).toEqual(infos.map((info) => [info]));
  });

  it.each(["esdb", "esdb+discover", "kurrentdb", "KurrentDB+discover"])(
    "finds the leader from %s://",
    async (scheme) => {
      const server = await StandIn.start(2);
      server.leader = 1;
      await start(await connect(server.url().replace("esdb", scheme).replace("//", "//admin:p%40ss@")));
      expect(server.calls.filter(({ node }) => node === 0).map(({ redirected }) => redirected)).toEqual(
        scheme.includes("discover") ? [] : [true],
      );
    },
  );

  it("shows the password in no error and no warning", async () => {
    const server = await StandIn.start();
    const warn = vi.spyOn(console, "warn");
    onTestFinished(() => warn.mockRestore());
    const url = (options) => server.url(options).replace("//", "//admin:hunter2@");
    const refused = async (location, code, message) => {
      const error = await connect(location, false).catch((error) => error);
      expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
      expect(inspect(error, { depth: 9 })).not.toContain("hunter2");
    };
    await refused(url(), "store_not_found", /no ledger with the prefix runledger/);
    await refused(url("hunter2=1"), "invalid_input", /unknown option/);
    await refused(url("prefix=$all"), "invalid_input", /prefix must be/);
    await refused(url("nodePreference=follower"), "invalid_input", /may lack acknowledged events/);
    await refused(url("tlsVerifyCert=false"), "invalid_input", /tlsCAFile/);
    await refused(url("userCertFile=only"), "invalid_input", /userKeyFile/);
    await refused(url().replace("hunter2", "hunter2%"), "invalid_input", /%25/);
    await refused(url().replace("hunter2", "a/hunter2"), "invalid_input", /percent-encoded/);
    server.fault = () => "denied";
    const calls = await callsOf(server, () => refused(url(), "store_failed", /denied access.*runledger\.\*/));
    expect(calls).toHaveLength(1);
    server.fault = () => "unavailable";
    await refused(url(), "store_failed", /cannot be reached/);
    expect(warn).not.toHaveBeenCalled();
  });
});

describe("a connection to EventStoreDB", () => {
  it.each(["cut", "mute", "silent", "unavailable"])("stores a batch once when its append is %s", async (fault) => {
    const { server, store } = await setUp({ options: SHORT_DEADLINE });
    const other = await connect(server.url());
    const { uid } = await start(store);
    const tries = [];
    server.fault = async (call) => {
      if (!isCommit(call) || call.events.length !== 2) return undefined;
      // Before the retry arrives, another writer moves the stream on.
      if (tries.push(call) === 2) await other.append(uid, batch(1));
      return tries.length === 1 ? fault : undefined;
    };
    expect(await store.append(uid, batch(2))).toEqual({ status: "appended" });
    expect(seqs(await readAll(store, uid))).toEqual([1, 2, 3, 4]);
    expect([tries[1].expected, tries[1].events]).toEqual([tries[0].expected, tries[0].events]);
  });

  it.each(["cut", "mute"])("does not take a read that is %s halfway for a whole one", async (fault) => {
    const { server, store } = await setUp({ options: SHORT_DEADLINE });
    const info = await start(store);
    once(server, () => true, fault);
    expect(await store.findSession({ name: "s" })).toEqual(info);
    await store.addPendingOperation({ id: "a", note: "1" });
    await store.addPendingOperation({ id: "b", note: "2" });
    once(server, () => true, fault);
    expect(await store.pendingOperations()).toHaveLength(2);
  });

  it.each(["silent", "unavailable"])("gives up on a server that stays %s, and works once it is back", async (fault) => {
    const { server, store } = await setUp({ options: SHORT_DEADLINE });
    const { uid } = await start(store);
    server.fault = () => fault;
    for (const { reason } of await Promise.allSettled([store.head(uid), store.append(uid, batch(1))]))
      expect(reason).toMatchObject({ code: "store_failed" });
    server.fault = () => undefined;
    await store.append(uid, batch(1));
    expect((await store.head(uid)).seq).toBe(2);
  });

  it("follows the leader while many appends are under way, and through a restart", async () => {
    const { server, store } = await setUp({ nodes: 2 });
    const sessions = await Promise.all(["a", "b", "c", "d", "e", "f"].map((name) => start(store, name)));
    let commits = 0;
    server.fault = (call) => {
      if (!isCommit(call)) return;
      if (++commits % 10 === 0) server.leader = 1 - server.leader;
      if (commits === 25) setImmediate(() => server.stop(call.node) ?? server.listen(call.node));
    };
    await Promise.all(sessions.flatMap(({ uid }) => [1, 2, 3, 4, 5].map(() => store.append(uid, batch(1)))));
    for (const { uid } of sessions) expect(seqs(await readAll(store, uid))).toEqual([1, 2, 3, 4, 5, 6]);
    expect(new Set(server.calls.filter(({ redirected }) => redirected).map(({ node }) => node)).size).toBe(2);
  });

  it("leaves a silent node for the leader that gossip names", async () => {
    const server = await StandIn.start(2);
    const store = await connect(server.url(SHORT_DEADLINE).replace("?", `,127.0.0.1:${server.ports[1]}?`));
    const { uid } = await start(store);
    server.leader = 1;
    server.fault = ({ node }) => (node === 0 ? "silent" : undefined);
    expect(await store.append(uid, batch(1))).toEqual({ status: "appended" });
  });

  it("is not harmed when another connection in the process breaks during its append", async () => {
    const [calm, broken] = [await setUp(), await setUp()];
    const [a, b] = [await start(calm.store), await start(broken.store)];
    once(broken.server, isCommit, "cut");
    once(calm.server, isCommit, async () => void (await broken.store.append(b.uid, batch(1))));
    expect((await callsOf(calm.server, () => calm.store.append(a.uid, batch(1)))).length).toBe(1);
  });

  it("says which setting is too low when the server refuses an append's size", async () => {
    const { server, store } = await setUp();
    const { uid } = await start(store);
    server.maxAppendBytes = 1000;
    await expect(store.append(uid, batch(100))).rejects.toThrow(/MaxAppendSize/);
  });
});
