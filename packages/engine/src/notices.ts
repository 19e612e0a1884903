import { debuglog } from "node:util";

/** Something that an operator may want to know, and that is not an error of any call. */
export interface Notice {
  level: "info" | "warning";
  /** Stable, such as `projector-failed` or a reason why nothing was pruned. */
  code: string;
  /** Empty if it is about no session in particular. */
  session: string;
  message: string;
}

const debug = debuglog("runledger");

/** Warnings go to the process's warnings; the rest is shown with `NODE_DEBUG=runledger`. */
export function logNotice({ level, code, session, message }: Notice): void {
  const text = session === "" ? message : `session ${JSON.stringify(session)}: ${message}`;
  if (level === "warning") process.emitWarning(text, { type: "RunledgerWarning", code });
  else debug("%s", text);
}

/** A logger that throws must not fail the work that it reports on. */
export function guarded<Entry>(log: (entry: Entry) => void): (entry: Entry) => void {
  return (entry) => {
    try {
      log(entry);
    } catch (error) {
      process.emitWarning(error instanceof Error ? error : String(error));
    }
  };
}

const MAX_PENDING_NOTICES = 100;

/** Warnings to give when the ledger closes, unless they are withdrawn first. */
export class PendingNotices {
  readonly #notices = new Set<Notice>();

  /** Gives the function that withdraws it. */
  add(notice: Notice): () => void {
    if (this.#notices.size < MAX_PENDING_NOTICES) this.#notices.add(notice);
    return () => void this.#notices.delete(notice);
  }

  flush(notify: (notice: Notice) => void): void {
    for (const notice of this.#notices) notify(notice);
    this.#notices.clear();
  }
}
