// A request in the form in which it is compared, whether it has just come or is read from the ledger.
import { Credentials, type Redactor, type SessionReader } from "@runledger/engine";
import { type Dialect, hasCode, type Json, type JsonObject, type Piece, parseExact } from "@runledger/events";
import { historyKeyOf, objectOf, type Unit } from "@runledger/formats";
import {
  bodyOfFrame,
  type CallerExchange,
  NO_HOOK,
  pieceValue,
  redactedBody,
  type SentRequest,
  takeRequest,
  unfittedText,
} from "@runledger/requests";
import type { Exchange } from "../recording/exchange.ts";

export interface Request {
  dialect: Dialect;
  /** Its body without the history. A request that never left the ledger has only its prompt and tools. */
  fields: JsonObject;
  isPartial?: boolean;
  historyKey: string;
  /** Whether the ledger is to supply the earlier messages, if that is known. */
  history?: "full" | "new";
  /** The items that open the history as its system prompt. */
  leading: readonly Json[];
  units: readonly Unit[];
  /** Its units before the redaction hook. A run sends back what the hook wrote, which a second pass may change again. */
  unredacted?: readonly Unit[];
  /** The units are the ledger's own messages, as `callModel` takes them, and this many came before them. */
  earlier?: number;
  /** For each unit that repeats an answer whose rounds of Read may have shown, the answer alone. */
  answers?: ReadonlyMap<Unit, Json>;
}

function parsed(dialect: Dialect, body: JsonObject, redactor: Redactor): SentRequest | undefined {
  try {
    return takeRequest(dialect, body, redactor);
  } catch (error) {
    if (hasCode(error, "invalid_input")) return undefined;
    throw error;
  }
}

function requestOf(
  dialect: Dialect,
  body: JsonObject,
  sent: SentRequest | undefined,
  model: Json | undefined,
): Request {
  const historyKey = historyKeyOf(dialect, body);
  if (!sent) return { dialect, fields: { model, ...body }, historyKey, leading: [], units: [] };
  const units = sent.units.map(({ unit }) => unit);
  const fields = { model, ...sent.body, [historyKey]: undefined };
  return {
    dialect,
    fields,
    historyKey,
    leading: units.slice(0, sent.leading).flat(),
    units: units.slice(sent.leading),
  };
}

function requestInText(dialect: Dialect, text: string, model: Json | undefined): Request {
  const body = objectOf(parseExact(text));
  return requestOf(dialect, body, parsed(dialect, body, NO_HOOK), model);
}

/** Cached, because each request of a conversation holds the pieces of the one before. */
const values = new WeakMap<Piece, Json>();

async function cachedValue(reader: SessionReader, piece: Piece): Promise<Json> {
  const value = values.get(piece) ?? (await pieceValue(reader, piece));
  values.set(piece, value);
  return value;
}

/** A request that a client or a framework has composed, redacted as its recording was. */
export class CallerRequest {
  readonly #dialect: Dialect;
  readonly #body: JsonObject;
  readonly #model: Json | undefined;
  readonly #redactor: Redactor;
  readonly #sent: SentRequest | undefined;
  readonly #request: Request;
  /** Its own parts by fingerprint, so that only what differs is read from the ledger. */
  readonly #known = new Map<string, Json>();
  #unfitted: Request | undefined;

  constructor(
    { dialect, body, params }: Pick<CallerExchange, "dialect" | "body" | "params">,
    redactor: Redactor,
    history?: Request["history"],
  ) {
    this.#dialect = dialect;
    this.#body = new Credentials().hideInBody(dialect, objectOf(body));
    this.#model = params?.model;
    this.#redactor = redactor;
    const sent = parsed(dialect, this.#body, redactor);
    this.#sent = sent;
    const plain = sent?.unredacted?.();
    const unredacted = plain?.units.slice(plain.leading).map(({ unit }) => unit);
    this.#request = { ...requestOf(dialect, this.#body, sent, this.#model), unredacted, history };
    for (const { fingerprint, unit } of sent?.units ?? []) this.#known.set(fingerprint, unit as Json);
    for (const { fingerprint, field } of sent?.fields ?? []) this.#known.set(fingerprint, sent?.body[field] ?? null);
  }

  /** Whether it is worth comparing with these pieces. It costs far less than a comparison. */
  couldBe(exchange: Exchange, pieces: readonly Piece[]): boolean {
    if (exchange.dialect !== this.#dialect || exchange.kind === "callModel") return false;
    if (exchange.kind === "unfitted") return true;
    return pieces.filter(({ of }) => of.length > 0).length === this.#request.units.length;
  }

  /** The recorded request, and this one in the same form. */
  async beside(exchange: Exchange, pieces: readonly Piece[]): Promise<[expected: Request, got: Request] | undefined> {
    const { dialect, request, thread } = exchange;
    if (exchange.kind === "callModel") return undefined;
    if (request?.unfitted) {
      this.#unfitted ??= requestInText(
        this.#dialect,
        unfittedText(this.#body, this.#sent && redactedBody(this.#sent), this.#redactor),
        this.#model,
      );
      return [requestInText(dialect, request.unfitted.body, request.params.model), this.#unfitted];
    }
    const { caller, params = {} } = request ?? {};
    const fields: JsonObject = caller
      ? { model: params.model, ...bodyOfFrame(caller.frame, params), ...request?.asked }
      : {};
    const [leading, units, answers] = [[] as Json[], [] as Unit[], new Map<Unit, Json>()];
    for (const piece of pieces) {
      const value = this.#known.get(piece.fingerprint) ?? (await cachedValue(thread.reader, piece));
      if (piece.field !== undefined) fields[piece.field] = value;
      else if (piece.of.length === 0) leading.push(...(value as Unit));
      else units.push(value as Unit);
      const answer = piece.of.map((seq) => thread.afterRead.get(seq)).find(Boolean);
      if (answer) answers.set(value as Unit, answer);
    }
    const historyKey = historyKeyOf(dialect, caller ? fields : this.#body);
    fields[historyKey] = undefined;
    return [
      {
        dialect,
        fields,
        isPartial: !caller,
        history: caller && (caller.supplied ? "new" : "full"),
        historyKey,
        leading,
        units,
        answers,
      },
      this.#request,
    ];
  }
}
