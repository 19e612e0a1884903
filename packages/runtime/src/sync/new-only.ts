import type { Journal } from "../journal/journal.ts";
import { matchRequest } from "./match.ts";
import { sameAgent } from "./prompt.ts";
import type { SentRequest } from "./request.ts";

const MESSAGE =
  'This request holds none of the earlier messages, so the model will not see them. If you send only new messages, set history: "new" (for the gateway, --history new).';

/** Warns, once for a session, of a caller that seems to count on the ledger for its history without having said so. */
export async function warnOfNewOnly(journal: Journal, request: SentRequest): Promise<void> {
  const { live, engine, log } = journal;
  if (live.warnedOfNewOnly || request.turns.some(({ message }) => message.role === "assistant")) return;
  const { aligner, matches, state, view } = await matchRequest(journal, request, false);
  const answers = aligner.known.filter(({ role }) => role === "assistant");
  const resends = answers.some(({ seq }) => state.pieces.some(({ of }) => of.includes(seq)));
  if (answers.length === 0 || matches.length > 0 || resends) return;
  if (request.system !== undefined && !sameAgent(request, view.config)) return;
  live.warnedOfNewOnly = true;
  engine.notify({ level: "warning", code: "history-missing", session: log.name, message: MESSAGE });
}
