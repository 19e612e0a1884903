import { busyError, refuseIfCalling } from "@runledger/agent";
import { optionsSchema, type SessionWriter, texts } from "@runledger/engine";
import { type Dialect, type JsonObject, RunledgerError } from "@runledger/events";
import { plainJson, unfittable } from "@runledger/formats";
import * as z from "zod";
import { asStored } from "./history/as-stored.ts";
import { warnOfNewOnly } from "./history/new-only.ts";
import { recordRequest } from "./history/record.ts";
import { readNameFor, takeRequest } from "./history/request.ts";
import { summaryQuote } from "./history/summaries.ts";
import { requestState } from "./state.ts";

export const syncOptions = optionsSchema({
  /** Whether requests hold the `full` history, as by default, or only what is `new`, to which the ledger adds the rest. */
  history: z
    .enum(
      ["full", "new"],
      '"full" is required if each request holds the whole history, or "new" if the ledger is to supply that',
    )
    .optional(),
  /** Secrets that this request travels with, such as its API key, to be kept out of any error that is recorded. */
  secrets: texts,
});

/** The options of `session.sync`. */
export interface SyncOptions extends z.input<typeof syncOptions> {}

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

/** Records a request body as the session's conversation. The caller then has the session compose the request. */
export async function sync(
  writer: SessionWriter,
  dialect: Dialect,
  given: unknown,
  options: SyncOptions,
): Promise<Synced> {
  const body = plainJson(given);
  const cause = unfittable(dialect, body);
  if (cause?.serverHistory) {
    throw new RunledgerError(
      "server_history",
      `This request uses \`${cause.field}\`, which keeps history on the provider's server, out of the ledger's sight. ${ADVICE[cause.field] ?? "Leave it out, and send the messages."}`,
    );
  }
  const request = takeRequest(dialect, writer.credentials.hideInHistory(dialect, body), writer.redactor);
  const supplied = options.history === "new";
  for (const secret of options.secrets ?? []) writer.credentials.add(secret);
  refuseIfCalling(writer.log);
  if (requestState(writer.log).forwarding) throw busyError(writer.log);

  return writer.withLease(async () => {
    if (!supplied) await warnOfNewOnly(writer, request);
    const summaryQuotes = async (): Promise<string[]> => [summaryQuote((await writer.transcript()).view) ?? []].flat();
    const { events, rewound } = await recordRequest(writer, await asStored(writer, request), {
      supplied,
      summaryQuotes,
    });
    const { config } = (await writer.transcript()).view;
    return { params: request.params, readTool: readNameFor(request, config), events, rewound };
  });
}
