import { asBuffer, decodeText, encodeText, pack, unpack } from "@runledger/events";
import * as z from "zod";
import { damaged, type Incoming, type Outgoing, parse } from "./streams.ts";

const state = z.object({
  createdAt: z.number(),
  parent: z.object({ uid: z.string(), seq: z.int() }).optional(),
  /** Absent while the session is retired. */
  name: z.string().optional(),
  /** How many times the session's records have been freed. Each "life" has its own salt and stream of chunks. */
  life: z.int(),
  /** The revision of the mark that began this life. */
  start: z.int(),
  salt: z.string(),
});
export type State = z.infer<typeof state>;

const mark = z.object({ state: state.optional(), head: z.object({ seq: z.int(), hash: z.string() }).optional() });
/**
 * A mark is an event that records the session's whole state, written when it is created, named, retired or freed.
 * Without a state, the session does not exist.
 */
export type Mark = z.infer<typeof mark>;

export interface RecordEntry {
  kind: "record";
  /** The revision of the last mark before it. */
  markAt: number;
  seq: number;
  type: string;
  hash: string;
  keyTag?: string;
  /** The record's bytes, or the revisions of the chunks that hold them. */
  body: Uint8Array | number[];
}

/** A placeholder for a record that is stored in a parcel, which is a chunk that holds many records of a large batch. */
interface StubEntry {
  kind: "stub";
  seq: number;
  parcel: number;
}

/** An event of a session's stream. There is one per record, so a record's revision can be computed from its seq. */
export type Entry = ({ kind: "mark" } & Mark) | RecordEntry | StubEntry;

const binary = z.instanceof(Uint8Array);
const recordFields = z.tuple([z.int(), z.int(), binary, binary, binary.nullable(), binary.or(z.array(z.int()))]);
const stubFields = z.tuple([z.int(), z.int()]);
const hex = (bytes: Uint8Array): string => asBuffer(bytes).toString("hex");

export const markEvent = ({ state, head }: Mark): Outgoing => ({ type: "mark", data: { state, head } });
export const stubEvent = (seq: number, parcel: number): Outgoing => ({ type: "stub", data: pack([seq, parcel]) });

export function packRecord({ markAt, seq, type, hash, keyTag, body }: RecordEntry): Buffer {
  const key = keyTag === undefined ? null : Buffer.from(keyTag, "hex");
  return pack([markAt, seq, encodeText(type), Buffer.from(hash, "hex"), key, body]);
}

export function decodeEntry(event: Incoming): Entry {
  if (event.type === "mark") return { kind: "mark", ...parse(mark, event) };
  if (event.type !== "stub") return decodeRecordEntry(event);
  const [seq, parcel] = parsePacked(stubFields, event);
  return { kind: "stub", seq, parcel };
}

export function decodeParcel(event: Incoming): RecordEntry[] {
  return parsePacked(z.array(binary), event).map((data) => decodeRecordEntry({ ...event, data }));
}

function decodeRecordEntry(event: Incoming): RecordEntry {
  const [markAt, seq, type, hash, key, body] = parsePacked(recordFields, event);
  return {
    kind: "record",
    markAt,
    seq,
    type: decodeText(type),
    hash: hex(hash),
    keyTag: key ? hex(key) : undefined,
    body,
  };
}

function parsePacked<T>(schema: z.ZodType<T>, event: Incoming): T {
  try {
    return schema.parse(unpack(asBuffer(binary.parse(event.data))));
  } catch {
    throw damaged(event);
  }
}
