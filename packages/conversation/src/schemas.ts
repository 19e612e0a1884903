// What a conversation is made of, ready to be drawn. Text offsets and lengths are in UTF-16 units.
import { count, digest } from "@runledger/events";
import * as z from "zod";

const seq = z.int().positive();
const yes = z.literal(true).optional();
const label = z.string().optional();
const time = z.int().optional().describe("When it happened. Absent for an import whose source gave no time.");

export const textBlock = z.object({
  type: z.literal("text"),
  seq: seq.describe("The event that holds it."),
  label,
  style: z.enum(["prose", "code", "field", "same", "added", "removed"]).describe("The last three are runs of a diff."),
  text: z.string(),
  at: count.describe("Where `text` starts in the whole."),
  length: count.describe("Of the whole."),
});
export type TextBlock = z.infer<typeof textBlock>;

const mediaBlock = z.object({
  type: z.literal("media"),
  seq,
  label,
  digest,
  mediaType: z.string(),
  filename: label,
  bytes: count,
  width: count.optional(),
  height: count.optional(),
  image: yes.describe("It is safe to show as an image."),
});
export type MediaBlock = z.infer<typeof mediaBlock>;

const block = z.union([textBlock, mediaBlock]);
export type Block = z.infer<typeof block>;

const flag = z.object({ text: z.string(), tone: z.enum(["good", "warn", "bad", "info"]).optional() });
export type Flag = z.infer<typeof flag>;

export const entry = z.object({
  seq,
  part: count.describe("Its place among the entries of that event."),
  kind: z.enum(["user", "assistant", "aside", "call", "mark", "failure", "damaged"]),
  time,
  title: z.string(),
  summary: label.describe("One line that stands for it while it is folded."),
  isPath: yes.describe("The summary is a path, whose end says most."),
  note: label.describe("A size or a model."),
  flags: z.array(flag),
  call: count.optional().describe("Its index among its answer's calls."),
  target: seq.optional().describe("The event that a mark is about."),
  removed: yes.describe("It was rewound or excluded."),
  folded: yes.describe("It has blocks, which are shown on request. A page leaves them out."),
  blocks: z.array(block),
});
export type Entry = z.infer<typeof entry>;

export const entryPage = z.object({ entries: z.array(entry) });
export type EntryPage = z.infer<typeof entryPage>;

export const extent = z.object({ head: count.describe("The last seq.") });
export type Extent = z.infer<typeof extent>;

const prompt = z.object({ seq, time, text: z.string().describe("Its start, on one line.") });
export type Prompt = z.infer<typeof prompt>;

const fileChange = z.object({
  seq,
  call: count,
  time,
  path: z.string().describe("Relative to the session's working folder, if it is within it."),
  action: z.enum(["edited", "written", "deleted", "renamed"]),
  added: count,
  removed: count,
  unconfirmed: yes.describe("The call has no known outcome."),
});
export type FileChange = z.infer<typeof fileChange>;

export const contents = z.object({
  prompts: z.array(prompt),
  changes: z.array(fileChange),
  unreadable: count.describe("The events that are damaged, or from a newer release."),
});
export type Contents = z.infer<typeof contents>;

const thread = z.object({
  id: z.string(),
  parent: z.string().describe("The id of the session that started it."),
  kind: z.enum(["thread", "subagent"]),
  seq: seq.describe("The parent's event that started it, or else the last one before it began."),
  call: count.optional(),
  title: z.string(),
  head: count,
});
export type Thread = z.infer<typeof thread>;

export const threadList = z.object({ threads: z.array(thread) });
export type ThreadList = z.infer<typeof threadList>;

export const matchCounts = z.object({
  matches: z.array(z.object({ seq, count })),
  unreadable: count.describe("The events that could not be searched."),
});
export type MatchCounts = z.infer<typeof matchCounts>;

export const place = z.object({
  seq: seq.describe("Of the entry that shows the event: for a result, that of its call."),
  part: count.optional().describe("Absent if the conversation does not show the event."),
  match: z.object({ block: count, at: count }).optional(),
});
export type Place = z.infer<typeof place>;
