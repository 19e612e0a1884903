import { checkedInUse, optionsSchema, type SessionWriter } from "@runledger/engine";
import { hasCode, type Payload, prepareEvent } from "@runledger/events";
import { type Description, descriptionChange } from "@runledger/indexing";
import type * as z from "zod";

export const describeOptions = optionsSchema({
  /** What lists show in place of the first user message. `null` goes back to that. */
  title: checkedInUse<string | null>(),
  /** Your own JSON. Each key replaces the session's, `null` removes it, and the others stay. */
  metadata: checkedInUse<object>(),
});

/** What `session.describe` changes. */
export interface DescribeOptions extends z.input<typeof describeOptions> {}

/** The options as an event would hold them. It throws if none could. */
export function checkDescription({ title, metadata }: DescribeOptions): Payload<"session.described"> {
  return JSON.parse(prepareEvent({ type: "session.described", payload: { title, metadata } }, "options").text);
}

/** Records what differs from the session's description. `isOpening` says that the caller may be repeating itself. */
export async function describe(writer: SessionWriter, options: DescribeOptions, isOpening = false): Promise<void> {
  if (options.title === undefined && options.metadata === undefined) return;
  const wanted = checkDescription(options);
  const current = await writer.description().catch((error: unknown): Description | undefined => {
    // A session must open for appends even when its projectors cannot run.
    if (isOpening && (hasCode(error, "store_failed") || hasCode(error, "unknown_event"))) return undefined;
    throw error;
  });
  const change = current && descriptionChange(current, writer.redactor.payload("session.described", wanted));
  if (current && !change) return;
  if (change && !(isOpening && current.hasErased)) {
    await writer.append([prepareEvent({ type: "session.described", payload: change }, "options")]);
    return;
  }
  const why = current ? "its description was erased, and they may repeat it" : "its description cannot be read";
  const message = `The title and metadata that the session was opened with are not recorded, because ${why}.`;
  writer.notice("warning", "description-not-recorded", `${message} \`session.describe\` records them.`);
}
