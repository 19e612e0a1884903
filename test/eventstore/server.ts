import { promisify } from "node:util";
import { Metadata, Server, ServerCredentials, status } from "@grpc/grpc-js";
import { onTestFinished } from "vitest";
import { Log, MAX_APPEND_BYTES, sizeOf } from "./log.ts";
import * as wire from "./messages.ts";

const failure = (code, entries = {}) => {
  const metadata = new Metadata();
  for (const [key, value] of Object.entries(entries)) metadata.set(key, `${value}`);
  return { code, details: entries.exception ?? status[code], metadata };
};
const REFUSALS = {
  unavailable: () => failure(status.UNAVAILABLE),
  denied: () => failure(status.PERMISSION_DENIED, { exception: "access-denied" }),
};

/**
 * A cluster on loopback that the real client takes for EventStoreDB. Its nodes share one log.
 *
 * `fault` sees each call, may take its time, and may answer with what goes wrong:
 * - "unavailable", "denied": the call is refused.
 * - "silent": it is neither carried out nor answered.
 * - "cut", "mute": an append is stored, or half of a read is sent. Then the call breaks, or nothing more is said.
 */
export class StandIn {
  log = new Log();
  ports = [];
  leader = 0;
  maxAppendBytes = MAX_APPEND_BYTES;
  fault = (_call) => undefined;
  /** Each call as `{ kind, node, stream }`, with what it asked for and how many events it was sent. */
  calls = [];
  /** The open subscriptions. Setting `stuck` on one makes it send nothing more. */
  subscriptions = new Set();
  #servers = [];

  static async start(nodes = 1) {
    const cluster = new StandIn();
    onTestFinished(() => cluster.stop());
    for (let node = 0; node < nodes; node++) await cluster.listen(node);
    return cluster;
  }

  url(options = "") {
    return `esdb://127.0.0.1:${this.ports[0]}?tls=false${options && `&${options}`}`;
  }

  async listen(node) {
    const server = new Server({ "grpc.max_receive_message_length": 17 * 1024 * 1024 });
    server.addService(wire.generated("streams_grpc_pb").StreamsService, {
      read: (call) => this.#read(node, call),
      append: (call, reply) => this.#append(node, call, reply),
      batchAppend: (call) => this.#batchAppend(node, call),
      delete: ({ request }, reply) => {
        this.log.softDelete(wire.streamOf(request.getOptions()));
        reply(null, new (wire.generated("streams_pb").DeleteResp)());
      },
    });
    server.addService(wire.generated("serverfeatures_grpc_pb").ServerFeaturesService, {
      getSupportedMethods: (_, reply) => reply(null, wire.supportedMethods()),
    });
    server.addService(wire.generated("gossip_grpc_pb").GossipService, {
      read: (_, reply) => reply(null, wire.clusterInfo(this.ports, this.ports[this.leader])),
    });
    const bind = promisify(server.bindAsync.bind(server));
    this.ports[node] = await bind(`127.0.0.1:${this.ports[node] ?? 0}`, ServerCredentials.createInsecure());
    this.#servers[node] = server;
  }

  stop(node) {
    for (const server of node === undefined ? this.#servers : [this.#servers[node]]) server.forceShutdown();
  }

  /** Notes a call, and gives the fault that it meets. A refusal is passed to `refuse` and counts as silence. */
  async #admit(call, grpcCall, refuse) {
    this.calls.push(call);
    const fault = await this.fault(call);
    if (fault in REFUSALS) refuse(REFUSALS[fault]());
    else if (
      fault !== "silent" &&
      call.node !== this.leader &&
      grpcCall.metadata.get("requires-leader")[0] === "true"
    ) {
      const leader = { "leader-endpoint-host": "127.0.0.1", "leader-endpoint-port": this.ports[this.leader] };
      call.redirected = true;
      refuse(failure(status.NOT_FOUND, { exception: "not-leader", ...leader }));
    } else return fault;
    return "silent";
  }

  async #write(kind, node, grpcCall, options, events, reply, refuse) {
    const call = { kind, node, stream: wire.streamOf(options), expected: wire.expectedOf(options), events };
    const fault = await this.#admit(call, grpcCall, refuse);
    if (fault === "silent") return;
    if (sizeOf(events) > this.maxAppendBytes) return reply({ maxBytes: this.maxAppendBytes });
    const outcome = this.log.append(call.stream, call.expected, events);
    if (fault === "cut") refuse(REFUSALS.unavailable());
    else if (fault !== "mute") reply(outcome);
  }

  #append(node, call, reply) {
    const requests = [];
    const answer = ({ maxBytes, ...outcome }) =>
      maxBytes
        ? reply(
            failure(status.INVALID_ARGUMENT, {
              exception: "maximum-append-size-exceeded",
              "maximum-append-size": maxBytes,
            }),
          )
        : reply(null, wire.appendResponse(outcome));
    call.on("data", (request) => requests.push(request));
    call.on("end", () => {
      if (call.cancelled) return;
      const events = requests.slice(1).map((request) => wire.proposed(request.getProposedMessage()));
      this.#write("append", node, call, requests[0].getOptions(), events, answer, reply);
    });
  }

  #batchAppend(node, call) {
    const pending = new Map();
    call.on("data", (request) => {
      const id = request.getCorrelationId();
      const batch = pending.get(id.getString()) ?? { options: request.getOptions(), events: [] };
      batch.events.push(...request.getProposedMessagesList().map(wire.proposed));
      if (!request.getIsFinal()) return pending.set(id.getString(), batch);
      pending.delete(id.getString());
      const answer = (outcome) => call.write(wire.batchResponse(id, wire.streamOf(batch.options), outcome));
      this.#write("batchAppend", node, call, batch.options, batch.events, answer, (error) => call.emit("error", error));
    });
  }

  async #read(node, grpcCall) {
    const options = grpcCall.request.getOptions();
    const stream = options.hasStream() ? wire.streamOf(options.getStream()) : "$all";
    const call = { kind: options.hasSubscription() ? "subscribe" : "read", node, stream, sent: 0 };
    const refuse = (error) => grpcCall.emit("error", error);
    const fault = await this.#admit(call, grpcCall, refuse);
    if (fault === "silent") return;
    if (call.kind === "subscribe") return this.#subscribe(call, grpcCall, options);
    const range = [startOf(options), options.getReadDirection() === 1, Number(options.getCount())];
    const events = stream === "$all" ? this.log.readAll(...range) : this.log.read(stream, ...range);
    if (!events) grpcCall.write(wire.notFoundResponse(stream));
    for (const event of events?.slice(0, fault ? events.length / 2 : undefined) ?? []) {
      if (grpcCall.cancelled) return;
      call.sent++;
      await send(grpcCall, wire.eventResponse(event));
    }
    if (fault === "cut") refuse(REFUSALS.unavailable());
    else if (fault !== "mute") grpcCall.end();
  }

  /** A checkpoint goes out as soon as it is due, without waiting for the client to handle what came before. */
  async #subscribe(call, grpcCall, options) {
    const filter = options.getFilter();
    const prefixes = filter.getStreamIdentifier().getPrefixList();
    const interval = (filter.hasMax() ? filter.getMax() : 32) * filter.getCheckpointintervalmultiplier();
    let wake = () => {};
    const stir = () => wake();
    call.break = () => grpcCall.emit("error", REFUSALS.unavailable());
    this.subscriptions.add(call);
    this.log.on("appended", stir);
    grpcCall.on("cancelled", stir).write(wire.confirmation());
    // A subscription starts after its position, where a read starts at it.
    let next = startOf(options) + (options.getAll().hasPosition() ? 1 : 0);
    for (let seen = 0; !grpcCall.cancelled; ) {
      const events = call.stuck ? [] : this.log.readAll(next, false, 32);
      if (events.length === 0) await new Promise((resolve) => (wake = resolve));
      for (const event of events) {
        next = event.position + 1;
        if (prefixes.some((prefix) => event.stream.startsWith(prefix))) {
          call.sent++;
          await send(grpcCall, wire.eventResponse(event));
        }
        if (++seen % interval === 0) await send(grpcCall, wire.checkpoint(event.position));
      }
    }
    this.log.off("appended", stir);
    this.subscriptions.delete(call);
  }
}

function startOf(options) {
  const from = options.getStream() ?? options.getAll();
  if (from.hasStart()) return 0;
  if (from.hasEnd()) return Infinity;
  return Number(options.hasStream() ? from.getRevision() : from.getPosition().getCommitPosition());
}

async function send(call, response) {
  if (call.cancelled || call.write(response)) return;
  await new Promise((resolve) => {
    const go = () => resolve(call.off("drain", go).off("cancelled", go));
    call.on("drain", go).on("cancelled", go);
  });
}
