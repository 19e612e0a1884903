import { quote } from "@runledger/events";
import type { ExportHead, ThreadHead } from "./records.ts";

/** A thread that a file holds, and the uid that its first own event names as its spawner. */
export interface HeldThread {
  head: ThreadHead;
  spawner: string | undefined;
}

/** What the ids of a session's threads start with. */
export function threadPrefix(session: string): string {
  return `${session}/thread/`;
}

/** Why the threads in a file are not those of its head record, or `undefined` if they are. */
export function threadsProblem(head: ExportHead, held: readonly HeldThread[]): string | undefined {
  const listed = head.threads ?? [];
  const names = new Map([head, ...held.map((each) => each.head)].map(({ session, name }) => [session, name]));
  const missing = listed.find(({ session }) => !names.has(session));
  if (missing) return `the thread ${quote(missing.name)} is missing`;
  const seen = new Set<string>();
  for (const [at, { head: thread, spawner }] of held.entries()) {
    const subject = `the thread ${quote(thread.name)}`;
    if (!isSame(thread, listed[at])) return `${subject} is not the one that the head record lists in its place`;
    const owner = names.get(spawner ?? "");
    if (owner === undefined || !thread.name.startsWith(threadPrefix(owner)))
      return `${subject} belongs to another session`;
    if (seen.has(thread.name)) return `${subject} is repeated`;
    seen.add(thread.name);
  }
  if (listed.length !== held.length) return "the head record lists a thread twice";
  if ((head.format === 1) !== (held.length === 0)) return "an export has format 2 if it holds threads, and else 1";
  return undefined;
}

function isSame(a: ThreadHead, b: ThreadHead | undefined): boolean {
  return a.session === b?.session && a.name === b.name && a.seq === b.seq && a.hash === b.hash;
}
