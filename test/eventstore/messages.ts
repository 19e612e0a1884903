import { createRequire } from "node:module";

const require = createRequire(createRequire(import.meta.url).resolve("@eventstore/db-client"));
export const generated = (name) => require(`../generated/${name}`);

const { ReadResp, AppendResp, BatchAppendResp } = generated("streams_pb");
const shared = generated("shared_pb");
const { Status } = generated("status_pb");
const { Any } = require("google-protobuf/google/protobuf/any_pb");

const identifier = (stream) => new shared.StreamIdentifier().setStreamName(new TextEncoder().encode(stream));
export const streamOf = (options) => Buffer.from(options.getStreamIdentifier().getStreamName_asU8()).toString();
const placed = (message, position) => message.setCommitPosition(`${position}`).setPreparePosition(`${position}`);

export function proposed(message) {
  const map = message.getMetadataMap();
  return {
    id: message.getId().getString(),
    type: map.get("type"),
    contentType: map.get("content-type"),
    data: message.getData_asU8(),
    metadata: message.getCustomMetadata_asU8(),
  };
}

export function expectedOf(options) {
  if (options.hasNoStream()) return "no_stream";
  if (options.hasAny()) return "any";
  if (options.hasStreamExists?.()) return "exists";
  return Number(options.getRevision?.() ?? options.getStreamPosition());
}

export function eventResponse({ id, stream, revision, position, type, contentType, data, metadata }) {
  const event = placed(new ReadResp.ReadEvent.RecordedEvent(), position)
    .setId(new shared.UUID().setString(id))
    .setStreamIdentifier(identifier(stream))
    .setStreamRevision(`${revision}`)
    .setCustomMetadata(metadata)
    .setData(data);
  event.getMetadataMap().set("type", type).set("content-type", contentType).set("created", "0");
  return new ReadResp().setEvent(new ReadResp.ReadEvent().setEvent(event).setCommitPosition(`${position}`));
}

export const notFoundResponse = (stream) =>
  new ReadResp().setStreamNotFound(new ReadResp.StreamNotFound().setStreamIdentifier(identifier(stream)));
export const confirmation = () =>
  new ReadResp().setConfirmation(new ReadResp.SubscriptionConfirmation().setSubscriptionId("s"));
export const checkpoint = (position) => new ReadResp().setCheckpoint(placed(new ReadResp.Checkpoint(), position));

export function appendResponse({ last, current }) {
  if (last) {
    const success = new AppendResp.Success().setCurrentRevision(`${last.revision}`);
    return new AppendResp().setSuccess(success.setPosition(placed(new AppendResp.Position(), last.position)));
  }
  const wrong = new AppendResp.WrongExpectedVersion();
  if (current < 0) wrong.setCurrentNoStream(new shared.Empty());
  else wrong.setCurrentRevision(`${current}`);
  return new AppendResp().setWrongExpectedVersion(wrong);
}

export function batchResponse(correlationId, stream, { last, current, maxBytes }) {
  const response = new BatchAppendResp().setCorrelationId(correlationId).setStreamIdentifier(identifier(stream));
  if (last) return response.setSuccess(new BatchAppendResp.Success().setCurrentRevision(`${last.revision}`));
  const name = maxBytes ? "MaximumAppendSizeExceeded" : "WrongExpectedVersion";
  const detail = new shared[name]();
  if (maxBytes) detail.setMaxappendsize(maxBytes);
  else if (current >= 0) detail.setCurrentStreamRevision(`${current}`);
  const details = new Any();
  details.pack(detail.serializeBinary(), `event_store.client.${name}`);
  return response.setError(new Status().setDetails(details));
}

export function supportedMethods() {
  const { SupportedMethods, SupportedMethod } = generated("serverfeatures_pb");
  const methods = ["read", "append", "delete", "batchappend"].map((name) =>
    new SupportedMethod().setServiceName("event_store.client.streams.streams").setMethodName(name),
  );
  return new SupportedMethods().setEventStoreServerVersion("24.10.0").setMethodsList(methods);
}

export function clusterInfo(ports, leaderPort) {
  const { ClusterInfo, MemberInfo, EndPoint } = generated("gossip_pb");
  const member = (port) =>
    new MemberInfo()
      .setInstanceId(new shared.UUID().setString(crypto.randomUUID()))
      .setIsAlive(true)
      .setState(port === leaderPort ? MemberInfo.VNodeState.LEADER : MemberInfo.VNodeState.FOLLOWER)
      .setHttpEndPoint(new EndPoint().setAddress("127.0.0.1").setPort(port));
  return new ClusterInfo().setMembersList(ports.map(member));
}
