import { renderSummary, renderTarget, renderView } from "@runledger/agent";
import { withholding, withTentative } from "@runledger/context";
import { eventAt, type SessionReader } from "@runledger/engine";
import { type EventOf, interpret, quote, RunledgerError, sha256, stringifyExact } from "@runledger/events";
import { capabilities, RENDERER_VERSION } from "@runledger/formats";
import {
  copyView,
  type Fold,
  type OnReplay,
  Shedder,
  transcriptProjector,
  type View,
  viewAt,
} from "@runledger/projections";
import { CallerHistory } from "./caller-history.ts";

type Requested = EventOf<"model.requested">;

/** The JSON text of the request that the `model.requested` event at `seq` stands for. It is checked against its hash. */
export async function reproduce(reader: SessionReader, seq: number): Promise<string> {
  const { log } = reader;
  const event = Number.isSafeInteger(seq) && seq > 0 ? await eventAt(log, seq) : undefined;
  if (event?.type === "model.requested") return rerender(reader, event, await viewAt(log, event.payload.position));
  const found = event ? `is a ${event.type}` : "does not exist";
  throw new RunledgerError(
    "invalid_input",
    `Event ${seq} of session ${quote(log.name)} ${found}. \`log --type model.requested\` lists the requests.`,
  );
}

/** The view at a request's position, with the changes that only its recipe holds. */
export function viewSentIn({ payload }: Requested, view: View): View {
  return withholding(withTentative(view, payload.experiment?.edits), payload.withheld);
}

/** A request's JSON text from the view at its position. It throws unless that matches the recorded hash. */
export async function rerender(
  reader: SessionReader,
  event: Requested,
  recorded: View,
  history?: CallerHistory,
): Promise<string> {
  const { seq, erased, payload } = event;
  const { dialect, params, summary, renderer, caller, unfitted } = payload;
  const where = `The request at seq ${seq} of session ${quote(reader.log.name)}`;
  if (erased)
    throw new RunledgerError("erased", `${where} held something that was erased, so it is no longer reproducible.`);
  const checked = (text: string): string => {
    if (sha256(text) === payload.hash) return text;
    throw new RunledgerError("request_mismatch", `${where} does not render to the hash that was recorded for it.`);
  };
  if (unfitted) return checked(unfitted.body);
  const limits = capabilities.safeParse(payload.capabilities);
  if (renderer > RENDERER_VERSION || !limits.success) {
    throw new RunledgerError("unsupported_format", `${where} was rendered by a newer release. Upgrade runledger.`);
  }
  const view = viewSentIn(event, recorded);
  const rendering = { dialect, renderer, params, capabilities: limits.data };
  if (caller) {
    const pieces = history ?? (await CallerHistory.at(reader, payload.position));
    return checked(stringifyExact(await pieces.compose(view, payload, await renderTarget(reader, view, rendering))));
  }
  const body = summary
    ? (await renderSummary(reader, view, summary, rendering)).body
    : await renderView(reader, view, rendering);
  return checked(JSON.stringify(body));
}

/** Renders a range's requests again in one pass over the ledger, and yields each one's seq with its text or what is wrong. */
export async function* checkRequests(
  reader: SessionReader,
  { from = 1, to = Infinity, onReplay }: { from?: number; to?: number; onReplay?: OnReplay } = {},
): AsyncGenerator<{ seq: number; text?: string; error?: RunledgerError }, void> {
  const { log } = reader;
  let state = transcriptProjector.initial();
  let shedder = new Shedder(transcriptProjector);
  const fold: Fold = { source: log, put: () => undefined, putChunk: () => undefined };
  const history = new CallerHistory(reader);
  let sentSeq = 0;
  let known: { position: number; view: View } | undefined;
  for await (const raw of log.read({ to })) {
    const event = interpret(raw, log.name);
    if (event?.type === "model.requested" && event.seq >= from && !event.erased) {
      const { position } = event.payload;
      if (position === event.seq - 1) {
        await transcriptProjector.settle?.(state, position, log, "read");
        // The view is in use while requests keep coming, so the count towards dropping it from memory starts again.
        shedder = new Shedder(transcriptProjector);
        known = { position, view: copyView(state.view) };
      } else if (position !== known?.position) known = { position, view: await viewAt(log, position) };
      try {
        const text = await rerender(reader, event, known.view, position >= sentSeq ? history : undefined);
        yield { seq: event.seq, text };
      } catch (error) {
        if (!(error instanceof RunledgerError)) throw error;
        yield { seq: event.seq, error };
      }
    }
    if (event?.type === "history.sent") {
      history.apply(event);
      sentSeq = event.seq;
    }
    if (event) await transcriptProjector.apply(state, event, fold);
    state = shedder.after(state, raw.payloadBytes);
    onReplay?.(raw.seq, log.seq);
  }
}
