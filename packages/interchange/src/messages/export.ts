import { checkOptions, flag, optionsSchema, threadPrefix } from "@runledger/engine";
import { DIALECTS, type Dialect, quote, RunledgerError, stringifyExact } from "@runledger/events";
import type { Bodies } from "@runledger/formats";
import type { Ledger } from "@runledger/runtime";
import { readHistory } from "../history/history.ts";
import { Masking } from "../masking.ts";
import { type Interchange, type InterchangeOptions, nothingToExport, Omissions, outcomeOf } from "../outcome.ts";
import { bodyOf } from "./body.ts";
import { PromptBuilder } from "./prompt.ts";

/** What `exportMessages` gives. Its `json` is one line. */
export interface MessagesExport<D extends Dialect = Dialect> extends Interchange {
  /** The system prompt, the tools and the messages, as in a request. It has no model and no other parameter. */
  body: Bodies[D];
  /** The ids of the session's threads. Each is a conversation of its own, and is not in `body`. */
  threads: string[];
}

const messagesOptions = optionsSchema({ mask: flag });

/**
 * A session's whole conversation in one provider's form, for an evaluation or a training set. Nothing in it is pruned
 * or summarised, and it has neither the Read tool nor any turn or result that runledger made up.
 */
export async function exportMessages<D extends Dialect>(
  ledger: Ledger,
  id: string,
  dialect: D,
  options: InterchangeOptions = {},
): Promise<MessagesExport<D>> {
  checkOptions("exportMessages", options, messagesOptions);
  if (!DIALECTS.includes(dialect)) {
    const advice = `Use one of: ${DIALECTS.join(", ")}.`;
    throw new RunledgerError("invalid_input", `${quote(String(dialect))} is not a dialect. ${advice}`);
  }
  const [masking, omissions] = [await Masking.create(options.mask), new Omissions()];
  const history = await readHistory(ledger, id, omissions);
  const threads = (await (await ledger.session(id, { create: false })).threads()).map(
    (name) => threadPrefix(id) + name,
  );
  const prompt = new PromptBuilder(dialect, masking, omissions).build(history);
  const body = bodyOf(dialect, prompt, history.media, omissions);
  if (!body) throw nothingToExport(id, threads[0] && ` Export one of its threads, such as ${quote(threads[0])}.`);
  return {
    ...outcomeOf(id, () => stringifyExact(body), masking, omissions),
    body: body as unknown as Bodies[D],
    threads,
  };
}
