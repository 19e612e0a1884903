import type { ReadSources } from "@runledger/context";
import type { CallRef, MediaPart, NewContentPart, Part } from "@runledger/events";
import type { Description } from "@runledger/indexing";
import type { SessionLog } from "@runledger/ledger";
import {
  type Bill,
  billOf,
  type Checkpoint,
  type CheckpointOutline,
  type Erased,
  type Fingerprints,
  findAnswer,
  findMessages,
  findOutcome,
  freezeTranscript,
  listCheckpoints,
  outlineCheckpoints,
  removalsFrom,
  type Standing,
  type Transcript,
} from "@runledger/projections";
import type { LRUCache } from "lru-cache";
import type { Projections } from "../projections.ts";
import { seqsInId } from "./message-ids.ts";

export interface ReaderServices {
  projections: Projections;
  /** Media bytes by digest, for all sessions. */
  media: LRUCache<string, Uint8Array>;
}

/** Reads one session: its events, and its projections as of the ledger's head. */
export class SessionReader {
  readonly log: SessionLog;
  readonly #projections: Projections;
  readonly #media: ReaderServices["media"];

  constructor({ projections, media }: ReaderServices, log: SessionLog) {
    this.log = log;
    this.#projections = projections;
    this.#media = media;
  }

  transcript(): Promise<Transcript> {
    return this.#projections.read(this.#projections.builtIn.transcript, this.log, freezeTranscript);
  }

  /** What a caller's next request is matched against, as a copy that later events leave alone. */
  fingerprints(): Promise<{ state: Fingerprints; seq: number }> {
    return this.#projections.read(this.#projections.builtIn.fingerprints, this.log, (state, { seq }) => ({
      state: { ...state, turns: [...state.turns] },
      seq,
    }));
  }

  /** The short fingerprints of what has been erased. */
  erased(): Promise<readonly Erased[]> {
    return this.#projections.read(this.#projections.builtIn.fingerprints, this.log, ({ erased = [] }) => erased);
  }

  bill(): Promise<Bill> {
    return this.#projections.read(this.#projections.builtIn.bill, this.log, billOf);
  }

  description(): Promise<Description> {
    return this.#projections.read(this.#projections.builtIn.index, this.log, ({ description }) => ({ ...description }));
  }

  checkpoints(): Promise<Checkpoint[]> {
    return this.#projections.builtIn.checkpoints.of(this.log).query(listCheckpoints);
  }

  checkpointOutlines(): Promise<CheckpointOutline[]> {
    return this.#projections.builtIn.checkpoints.of(this.log).query(outlineCheckpoints);
  }

  /** The rewinds, exclusions and reverts that were recorded from `seq` on. */
  removalsFrom(seq: number): Promise<Pick<Standing, "removals" | "revertedAt">> {
    return this.#projections.builtIn.checkpoints.of(this.log).query((rows) => removalsFrom(rows, seq));
  }

  /** The seq of the event that holds a call's outcome. */
  outcomeSeq(call: CallRef): Promise<number | undefined> {
    return this.#projections.builtIn.transcript.of(this.log).query((rows) => findOutcome(rows, call));
  }

  /** The seq of the answer to the request with this id. */
  answerSeq(requestId: string): Promise<number | undefined> {
    return this.#projections.builtIn.fingerprints.of(this.log).query((rows) => findAnswer(rows, requestId));
  }

  /** The seqs of the messages that have had this id, oldest first, whether or not the conversation still holds them. */
  async messageSeqs(messageId: string): Promise<number[]> {
    const rows = this.#projections.builtIn.fingerprints.of(this.log);
    return [...seqsInId(messageId), ...(await rows.query((each) => findMessages(each, messageId)))];
  }

  /** What the Read tool is served from. */
  readSources(): ReadSources {
    const { builtIn, stores } = this.#projections;
    return {
      transcript: builtIn.transcript.of(this.log),
      archive: builtIn.archive.of(this.log),
      chunks: stores.archive,
    };
  }

  /** The bytes of a part of the event at `seq`. They come from the ledger, so that rendering never needs the archive. */
  async media({ digest }: MediaPart, seq: number): Promise<Uint8Array> {
    const bytes = this.#media.get(digest) ?? (await this.log.blob(digest, seq));
    this.#media.set(digest, bytes);
    return bytes;
  }

  /** The content of the event at `seq` as it would be appended, with the bytes of its media. */
  async withMedia<P extends Part>(
    content: string | P[],
    seq: number,
  ): Promise<string | (Exclude<P, MediaPart> | NewContentPart)[]> {
    if (typeof content === "string") return content;
    const load = async (part: Part): Promise<NewContentPart | Exclude<P, MediaPart>> => {
      if (part.type !== "media") return part as Exclude<P, MediaPart>;
      const { mediaType, filename, native } = part;
      return { type: "media", mediaType, filename, native, data: await this.media(part, seq) };
    };
    return Promise.all(content.map(load));
  }

  /** Loads the bytes of several parts, and gives them by digest. */
  async mediaOf(parts: Iterable<MediaPart>, seq: number): Promise<(digest: string) => Uint8Array> {
    const blobs = new Map<string, Uint8Array>();
    for (const part of parts) blobs.set(part.digest, await this.media(part, seq));
    return (digest) => blobs.get(digest) ?? new Uint8Array();
  }
}
