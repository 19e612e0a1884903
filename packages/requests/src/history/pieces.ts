import type { SessionReader } from "@runledger/engine";
import {
  isJsonObject,
  type Json,
  type MediaPart,
  type Payload,
  type Piece,
  parseExact,
  quote,
  type RawEvent,
  RunledgerError,
} from "@runledger/events";
import { fillShape, type SourceText, shapeOf, textsOf } from "@runledger/formats";
import type { Draft } from "@runledger/ledger";
import { fingerprintOf, type KnownPiece } from "@runledger/projections";

/** A piece of a request before it has a shape. */
export type NewPiece = KnownPiece & { text: string };

/** The texts that fill a piece's shape. `drafts` are the events that are being recorded with it, by seq. */
async function sourceTexts(
  reader: SessionReader,
  piece: KnownPiece,
  drafts?: ReadonlyMap<number, Draft>,
): Promise<SourceText[]> {
  const texts: SourceText[][] = [];
  for (const seq of piece.sources ?? piece.of) {
    const draft = drafts?.get(seq);
    // The payload as it was stored, since an upcast may move its texts.
    const stored: Pick<RawEvent, "payload"> | undefined = draft
      ? { payload: JSON.parse(draft.text) }
      : await reader.log.event(seq);
    if (!stored)
      throw new RunledgerError(
        "request_mismatch",
        `A request of session ${quote(reader.log.name)} names event ${seq}, which does not exist.`,
      );
    const blobs = new Map(draft?.blobs);
    for (const part of draft ? [] : mediaIn(stored.payload)) blobs.set(part.digest, await reader.media(part, seq));
    texts.push(textsOf(stored.payload, (digest) => blobs.get(digest) ?? new Uint8Array()));
  }
  return texts.flat();
}

/** A piece of a recorded request, as its caller sent it. */
export async function pieceValue(reader: SessionReader, piece: Piece): Promise<Json> {
  const text = fillShape(piece.shape, await sourceTexts(reader, piece));
  if (fingerprintOf(text) !== piece.fingerprint)
    throw new RunledgerError("request_mismatch", "A request names a message that is no longer as it was sent.");
  return parseExact(text) as Json;
}

function mediaIn(payload: unknown): MediaPart[] {
  const parts = isJsonObject(payload) ? (payload.content ?? payload.system) : undefined;
  return Array.isArray(parts)
    ? parts.filter((part): part is MediaPart => isJsonObject(part) && part.type === "media")
    : [];
}

function isSame(a: KnownPiece, b: KnownPiece | undefined): boolean {
  const sameList = (one: readonly number[] = [], other: readonly number[] = []): boolean =>
    one.length === other.length && one.every((seq, at) => seq === other[at]);
  return (
    a.fingerprint === b?.fingerprint && a.field === b.field && sameList(a.of, b.of) && sameList(a.sources, b.sources)
  );
}

/** A request's pieces as runs of the last request's, and a shape for each that is new. */
export async function pieceChanges(
  reader: SessionReader,
  pieces: readonly NewPiece[],
  previous: readonly KnownPiece[],
  drafts: ReadonlyMap<number, Draft>,
): Promise<Payload<"history.sent">["pieces"]> {
  const keyOf = ({ of, fingerprint }: KnownPiece): number | string => of[0] ?? fingerprint;
  const positions = new Map(previous.map((piece, at) => [keyOf(piece), at]));
  const changes: ([number, number] | Piece)[] = [];
  for (const piece of pieces) {
    const at = positions.get(keyOf(piece)) ?? -1;
    const run = changes.at(-1);
    if (!isSame(piece, previous[at])) {
      const { text, ...known } = piece;
      changes.push({ ...known, shape: shapeOf(text, await sourceTexts(reader, piece, drafts)) });
    } else if (Array.isArray(run) && run[1] === at) run[1]++;
    else changes.push([at, at + 1]);
  }
  return changes;
}
