import { messageOf } from "@runledger/events";
import type { Engine } from "../engine.ts";
import { finishImport } from "../export/erasures.ts";
import { choresOf, type Note } from "./chores.ts";
import { finishDeletion, finishScrub } from "./delete.ts";
import { finishErasure } from "./erase.ts";
import { inherit } from "./fork.ts";

/** Finishes the upkeep that some process was stopped in. What cannot be finished is reported, and stays noted. */
export async function resumeChores(engine: Engine): Promise<void> {
  const chores = await choresOf(engine.stores.ledger);
  const noted = new Set(chores.map(({ id }) => id));
  // A scrub must follow the deletions that it was noted for.
  for (const { id, note } of chores.sort((a, b) => Number(a.note.kind === "scrub") - Number(b.note.kind === "scrub"))) {
    await resume(engine, id, note, noted).catch((error: unknown) => {
      const message = `Unfinished upkeep (${note.kind}) could not be completed, and is left to the next open: ${messageOf(error)}`;
      engine.notify({ level: "warning", code: "upkeep-failed", session: "", message });
    });
  }
}

async function resume(engine: Engine, id: string, note: Note, noted: ReadonlySet<string>): Promise<void> {
  const { ledger } = engine.stores;
  switch (note.kind) {
    case "erase":
      return void (await finishErasure(engine, id, note));
    case "derived":
      // It goes with its erasure, unless it outlived that because two processes were at work.
      if (!noted.has(note.of)) await finishErasure(engine, note.of, note.erasure);
      return;
    case "fork": {
      const log = await engine.events.find(note.session);
      if (log?.info.parent?.uid === note.parent) await inherit(log, note.erasures);
      return ledger.endChore(id);
    }
    case "import":
      return finishImport(engine, id, note);
    case "delete":
      return finishDeletion(engine, id, note.uid);
    case "scrub":
      return finishScrub(engine, id);
  }
}
