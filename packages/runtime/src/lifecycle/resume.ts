import { messageOf } from "@runledger/events";
import type { Engine } from "../engine.ts";
import { finishImport } from "../export/erasures.ts";
import { choresOf, type Note } from "./chores.ts";
import { finishDeletion, finishScrub } from "./delete.ts";
import { finishErasure } from "./erase.ts";
import { resumeFork } from "./fork.ts";

/**
 * A fork follows the erasures, which pass over a session that has their event. A scrub follows the deletions that it
 * was noted for.
 */
const LAST: readonly Note["kind"][] = ["fork", "scrub"];

/** Finishes the upkeep that some process was stopped in. What cannot be finished is reported, and stays noted. */
export async function resumeChores(engine: Engine): Promise<void> {
  const chores = await choresOf(engine.stores.ledger);
  const noted = new Set(chores.map(({ id }) => id));
  for (const { id, note } of chores.sort((a, b) => LAST.indexOf(a.note.kind) - LAST.indexOf(b.note.kind))) {
    await resume(engine, id, note, noted).catch((error: unknown) => {
      const message = `Unfinished upkeep (${note.kind}) could not be completed, and is left to the next open: ${messageOf(error)}`;
      engine.notify({ level: "warning", code: "upkeep-failed", session: "", message });
    });
  }
}

async function resume(engine: Engine, id: string, note: Note, noted: ReadonlySet<string>): Promise<void> {
  switch (note.kind) {
    case "erase":
      return void (await finishErasure(engine, id, note));
    case "derived":
      // It goes with its erasure, unless it outlived that because two processes were at work.
      if (!noted.has(note.of)) await finishErasure(engine, note.of, note.erasure);
      return;
    case "fork":
      return resumeFork(engine, id, note);
    case "import":
      return finishImport(engine, id, note);
    case "delete":
      return finishDeletion(engine, id, note.uid);
    case "scrub":
      return void (await finishScrub(engine, id));
  }
}
