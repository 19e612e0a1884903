import type { JsonObject } from "@runledger/events";
import type { Capabilities } from "./capabilities.ts";

/** Recorded with each request. Any change to what a prompt renders to needs a new version. */
export const RENDERER_VERSION = 2;

interface OmittedMedia {
  /** The ref of the message or result that holds the media. */
  ref?: string;
  reason: string;
}

/** Everything besides the prompt that a request depends on. */
export interface RenderTarget {
  /** The renderer's version, to render a recorded request again. The default is the newest. */
  version?: number;
  /**
   * Renders messages that are to be spliced among a caller's own items: no turn is added at either end, and no cache
   * marker is sent. With `keepCallIds`, each call's id and name go out as they are in its message. With `asRecorded`,
   * no words of ours stand for a missing turn, an empty result or omitted media, so the body may not be a valid request.
   */
  fragment?: { keepCallIds?: boolean; asRecorded?: boolean };
  model?: string;
  capabilities: Capabilities;
  /** The other fields of the body, sent as they are. */
  params: JsonObject;
  /** The bytes of a media part. It is asked only for media that is sent. */
  media(digest: string): Uint8Array;
  /** Called, in order, for each media part that is replaced by a description because it cannot be sent. */
  onOmitted?(media: OmittedMedia): void;
}

/** Whether the target's renderer version is at least `version`. */
export function since(version: number, target: Pick<RenderTarget, "version">): boolean {
  return (target.version ?? RENDERER_VERSION) >= version;
}
