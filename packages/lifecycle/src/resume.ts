import { type PendingOperation, pendingOperationsOf } from "@runledger/engine";
import { messageOf } from "@runledger/events";
import { finishScrub } from "./delete.ts";
import { finishErasure } from "./erase/erase.ts";
import { finishImport } from "./erase/imported.ts";
import type { EraseServices } from "./erase/services.ts";
import { resumeFork } from "./fork.ts";
import { finishDeletion } from "./free.ts";

/** These kinds are finished last. A fork inherits the finished erasures, and a scrub must follow its deletions. */
const LAST: readonly PendingOperation["kind"][] = ["fork", "scrub"];

/** Finishes the operations that some process was stopped in. One that fails is reported, and stays pending. */
export async function resumePendingOperations(engine: EraseServices): Promise<void> {
  const pendingOperations = await pendingOperationsOf(engine.stores.ledger);
  const noted = new Set(pendingOperations.map(({ id }) => id));
  for (const { id, note } of pendingOperations.sort((a, b) => LAST.indexOf(a.note.kind) - LAST.indexOf(b.note.kind))) {
    await resume(engine, id, note, noted).catch((error: unknown) => {
      const message = `Unfinished upkeep (${note.kind}) could not be completed, and is left to the next open: ${messageOf(error)}`;
      engine.notify({ level: "warning", code: "upkeep-failed", session: "", message });
    });
  }
}

async function resume(
  engine: EraseServices,
  id: string,
  note: PendingOperation,
  noted: ReadonlySet<string>,
): Promise<void> {
  switch (note.kind) {
    case "erase":
      return void (await finishErasure(engine, id, note));
    case "derived":
      // Its erasure normally finishes it. It is left over only if two processes ran that erasure at once.
      if (!noted.has(note.of)) await finishErasure(engine, note.of, note.erasure);
      return;
    case "fork":
      return resumeFork(engine.events, id, note);
    case "import":
      return finishImport(engine, id, note);
    case "delete":
      return finishDeletion(engine, id, note.uid);
    case "scrub":
      return void (await finishScrub(engine, id));
  }
}
