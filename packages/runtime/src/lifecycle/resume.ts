import { messageOf } from "@runledger/events";
import type { Engine } from "../engine.ts";
import { choresOf, type Note } from "./chores.ts";
import { finishDeletion, finishScrub } from "./delete.ts";
import { finishErasure } from "./erase.ts";
import { inherit } from "./fork.ts";

/** Finishes the upkeep that some process was stopped in. What cannot be finished is reported, and stays noted. */
export async function resumeChores(engine: Engine): Promise<void> {
  const chores = await choresOf(engine.stores.ledger);
  // A scrub must follow the deletions that it was noted for.
  for (const { id, note } of chores.sort((a, b) => Number(a.note.kind === "scrub") - Number(b.note.kind === "scrub"))) {
    await resume(engine, id, note).catch((error: unknown) => {
      const message = `Unfinished upkeep (${note.kind}) could not be completed, and is left to the next open: ${messageOf(error)}`;
      engine.notify({ level: "warning", code: "upkeep-failed", session: "", message });
    });
  }
}

async function resume(engine: Engine, id: string, note: Note): Promise<void> {
  const { ledger } = engine.stores;
  switch (note.kind) {
    case "erase":
      return void (await finishErasure(engine, id, note));
    case "derived":
      // Its erasure ends it, unless two processes were finishing that at once.
      if (!(await ledger.chores()).some((chore) => chore.id === note.of)) await ledger.endChore(id);
      return;
    case "fork": {
      const log = await engine.events.find(note.session);
      if (log?.info.parent?.uid === note.parent) await inherit(log, note.erasures);
      return ledger.endChore(id);
    }
    case "delete":
      return finishDeletion(engine, id, note.uid);
    case "scrub":
      return finishScrub(engine, id);
  }
}
