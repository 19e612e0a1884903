import { type Dialect, type JsonObject, RunledgerError } from "@runledger/events";
import { plainJson, unfittable } from "@runledger/formats";
import type { Journal } from "../journal/journal.ts";
import { asStored } from "./as-stored.ts";
import { warnOfNewOnly } from "./new-only.ts";
import { recordRequest } from "./record.ts";
import { readNameFor, takeRequest } from "./request.ts";
import { summaryQuote } from "./summaries.ts";

/** The options of `session.sync`. */
export interface SyncOptions {
  /** Whether requests hold the `full` history, as by default, or only what is `new`, to which the ledger adds the rest. */
  history?: "full" | "new";
  /** Secrets that this request travels with, such as its API key, to be kept out of any error that is recorded. */
  secrets?: readonly string[];
}

/** What `session.sync` recorded, and what is left of the request. */
export interface Synced {
  /** The body's other fields, to pass to `callModel`. */
  params: JsonObject;
  /** The name under which Read is added, unless one of the request's own tools reads refs. */
  readTool?: string;
  /** How many messages and edits were recorded, and whether one of them is a rewind. */
  events: number;
  rewound: boolean;
}

const ADVICE: Record<string, string> = {
  previous_response_id: "Leave it out, set `store: false`, and send the input items.",
  conversation: "Leave it out, and send the input items.",
  item_reference: "Set `store: false`, so that the items themselves are sent.",
  background: "Leave it out: the answer has to come back on the request that asked for it.",
  thread: "Pass `thread: false` to the tool runner, or leave `thread` out, and send the messages.",
  cachedContent: "Leave it out, and send the contents. Implicit caching still applies.",
  continuationToken: "Set `automaticContinuation: false`, and ask the model to go on in a new message.",
};

/** Makes the session's conversation that of a request body, for a caller that then has the session compose the request. */
export async function sync(journal: Journal, dialect: Dialect, given: unknown, options: SyncOptions): Promise<Synced> {
  const { engine, log, live } = journal;
  const body = plainJson(given);
  const cause = unfittable(dialect, body);
  if (cause?.serverHistory) {
    throw new RunledgerError(
      "server_history",
      `This request uses \`${cause.field}\`, which keeps history on the provider's server, out of the ledger's sight. ${ADVICE[cause.field] ?? "Leave it out, and send the messages."}`,
    );
  }
  const request = takeRequest(dialect, live.credentials.hideInHistory(dialect, body), engine.redactor);
  const supplied = options.history === "new";
  for (const secret of options.secrets ?? []) live.credentials.add(secret);
  journal.refuseIfCalling();
  if (live.forwarding) throw journal.busy();

  return engine.leases.during(log, async () => {
    if (!supplied) await warnOfNewOnly(journal, request);
    const summaryQuotes = async (): Promise<string[]> => [summaryQuote((await journal.transcript()).view) ?? []].flat();
    const { events, rewound } = await recordRequest(journal, await asStored(journal, request), {
      supplied,
      summaryQuotes,
    });
    const { config } = (await journal.transcript()).view;
    return { params: request.params, readTool: readNameFor(request, config), events, rewound };
  });
}
