import { callback, checkedInUse, optionsSchema, type Redact, text } from "@runledger/engine";
import type { Ledger, Session } from "@runledger/runtime";
import { type Helpers, helpers } from "@runledger/runtime/in-memory";
import * as z from "zod";

/** A session, or the path of its export. */
export type ReplaySource = Session | string | URL;

const seq = z.int().positive().optional();

export const liveOptions = optionsSchema({
  ...helpers.shape,
  /** Go live after this seq, and not at the first difference. A difference before it still stops the replay. */
  at: seq,
  /** The fork's id. The default is the source's, followed by `-live-` and a number. */
  session: text,
  /** Where the fork is made, if the source is a file. The file is imported there first. */
  ledger: checkedInUse<Ledger>(),
});

/** When a replay goes on against the real provider, and where that is recorded. */
export interface LiveOptions extends Helpers, z.input<typeof liveOptions> {}

export const replayOptions = optionsSchema({
  /**
   * What may differ from the recording: `system`, `tools`, `results`, `timestamps`, `uuids`, the path of a field such as
   * `metadata.user_id` or `messages[*].name`, or a pattern of text.
   */
  ignore: z
    .array(z.union([z.string(), z.instanceof(RegExp)], "a name, a path or a RegExp is required"))
    .readonly()
    .optional(),
  /** Leave out the requests before this seq. */
  from: seq,
  /** At the first difference, fork the session and go on against the real provider. */
  live: z.custom<boolean | LiveOptions>().optional(),
  /** The hook that an export's session was recorded with. A session's own ledger gives its hook. */
  redact: callback<Redact>(),
});

/** The options of {@link replaySession}. */
export interface ReplayOptions extends z.input<typeof replayOptions> {}
