import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";

/** The head of ReadyForQuery, the message that ends each round trip. One byte follows it. */
const READY = Buffer.from("Z\0\0\0\x05");

/**
 * When the client's connection is cut: before its "request" reaches the server, once the server has sent its "reply",
 * while the request is "running", or with the request "delayed" until `deliver` is called.
 */
type Moment = "request" | "reply" | "running" | "delayed";

/** A loopback proxy in front of the cluster at `url`, for the length of a test. */
export async function faultyProxy(url: string) {
  const target = new URL(url);
  const sockets = new Set();
  const cuts = [];
  const proxy = {
    url: "",
    roundTrips: 0,
    /** While this is set, nothing passes and nothing is closed. */
    silent: false,
    /** Runs before each request is passed on. */
    before: async (_request: Buffer) => {},
    /** Cuts the next request that holds `text`. It resolves after the cut, with a way to deliver a delayed request. */
    cut: (text: string, moment: Moment) => new Promise((done) => cuts.push({ text, moment, done })),
  };

  const server = createServer((client) => {
    const upstream = connect(Number(target.port), "127.0.0.1");
    let onReady: (() => void) | undefined;
    let orphaned = false;
    for (const socket of [client, upstream]) sockets.add(socket.setNoDelay().on("error", () => {}));
    client.on("close", () => orphaned || upstream.destroy());
    upstream.on("close", () => client.destroy());
    upstream.on("data", (data) => {
      const ready = data.subarray(-6, -1).equals(READY);
      if (ready) proxy.roundTrips++;
      if (!onReady && !proxy.silent) client.write(data);
      if (ready) onReady?.();
    });
    const forward = (request) =>
      new Promise((answered) => {
        onReady = () => answered(upstream.destroy());
        upstream.write(request);
      });

    async function pass(request) {
      await proxy.before(request);
      if (proxy.silent) return;
      if (!cuts[0] || !request.includes(cuts[0].text)) return upstream.write(request);
      const { moment, done } = cuts.shift();
      orphaned = moment !== "request";
      if (moment === "reply") await forward(request);
      if (moment === "running") forward(request);
      client.destroy();
      done({ deliver: () => forward(request) });
    }
    let passed = Promise.resolve();
    client.on("data", (request) => {
      passed = passed.then(() => pass(request));
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  proxy.url = Object.assign(new URL(url), { port: server.address().port }).href;
  return proxy;
}
