import type { SessionWriter } from "@runledger/engine";
import { requestState } from "../state.ts";
import { matchRequest } from "./match.ts";
import { sameAgent } from "./prompt.ts";
import type { SentRequest } from "./request.ts";

const MESSAGE =
  'This request holds none of the earlier messages, so the model will not see them. If you send only new messages, set history: "new" (for the gateway, --history new).';

/** Warns, once for a session, of a caller that seems to count on the ledger for its history without having said so. */
export async function warnOfNewOnly(writer: SessionWriter, request: SentRequest): Promise<void> {
  const known = requestState(writer.log);
  if (known.warnedOfNewOnly || request.turns.some(({ message }) => message.role === "assistant")) return;
  const { aligner, matches, state, view } = await matchRequest(writer, request, false);
  const answers = aligner.known.filter(({ role }) => role === "assistant");
  const resends = answers.some(({ seq }) => state.pieces.some(({ of }) => of.includes(seq)));
  if (answers.length === 0 || matches.length > 0 || resends) return;
  if (request.system !== undefined && !sameAgent(request, view.config)) return;
  known.warnedOfNewOnly = true;
  writer.notice("warning", "history-missing", MESSAGE);
}
