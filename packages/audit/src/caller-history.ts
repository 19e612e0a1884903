import { composeRequest, coveredBy, type Entry } from "@runledger/context";
import type { SessionReader } from "@runledger/engine";
import type { EventOf, Json, Payload, Piece } from "@runledger/events";
import type { RenderTarget, Unit } from "@runledger/formats";
import { eventsIn } from "@runledger/ledger";
import { piecesAfter, type View } from "@runledger/projections";
import { bodyOfFrame, pieceValue } from "@runledger/requests";

/** The pieces of a caller's latest request, followed through the ledger. */
export class CallerHistory {
  readonly #reader: SessionReader;
  readonly #values = new WeakMap<Piece, Json>();
  #pieces: readonly Piece[] = [];

  constructor(reader: SessionReader) {
    this.#reader = reader;
  }

  static async at(reader: SessionReader, seq: number): Promise<CallerHistory> {
    const history = new CallerHistory(reader);
    for await (const event of eventsIn(reader.log, { to: seq, types: ["history.sent"] })) {
      if (event.type === "history.sent") history.apply(event);
    }
    return history;
  }

  apply({ payload }: EventOf<"history.sent">): void {
    this.#pieces = piecesAfter(this.#pieces, payload, (piece) => piece);
  }

  /** The body of a request that these pieces were sent in. */
  async compose(
    view: View,
    { dialect, params, caller, summary }: Payload<"model.requested">,
    target: RenderTarget,
  ): Promise<object> {
    const { frame = [], ...additions } = caller ?? {};
    const body = bodyOfFrame(frame, params);
    const isCovered = coveredBy(view);
    const entries: Entry[] = [];
    for (const piece of this.#pieces) {
      if (piece.field !== undefined) body[piece.field] = await this.#valueOf(piece);
      else if (piece.of.length === 0 || !piece.of.every(isCovered))
        entries.push({ unit: (await this.#valueOf(piece)) as Unit, of: piece.of });
    }
    return composeRequest(view, { dialect, body, entries }, additions, target, summary);
  }

  async #valueOf(piece: Piece): Promise<Json> {
    const value = this.#values.get(piece) ?? (await pieceValue(this.#reader, piece));
    this.#values.set(piece, value);
    return value;
  }
}
