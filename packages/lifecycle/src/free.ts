import { setTimeout as sleep } from "node:timers/promises";
import { type Engine, pendingOperationsOf } from "@runledger/engine";
import { failpoint, hasCode } from "@runledger/events";
import type { LedgerStore } from "@runledger/ledger";
import { heirsOf, neededBy } from "./family.ts";

type FreeServices = Pick<Engine, "stores" | "projections">;

/** A deletion that is still pending after this long counts as left by a process that stopped. */
const ABANDONED_MS = 10_000;
const POLL_MS = 20;

/** Carries out one session's pending deletion. It is safe to repeat. */
export async function finishDeletion(engine: FreeServices, operation: string, uid: string): Promise<void> {
  const { ledger } = engine.stores;
  await ledger.setName(uid, undefined);
  failpoint("delete.retired");
  await engine.projections.drop(uid);
  await free(ledger, uid);
  await ledger.endPendingOperation(operation);
}

/** Removes the events of a deleted session, and of its deleted ancestors, that no live fork inherits. */
async function free(store: LedgerStore, uid: string): Promise<void> {
  try {
    for (let info = await store.findSession({ uid }); info?.retired; ) {
      await store.truncate(info.uid, neededBy(await heirsOf(store, info.uid)));
      info = info.parent && (await store.findSession({ uid: info.parent.uid }));
    }
  } catch (error) {
    // An import has brought the session back.
    if (!hasCode(error, "conflict")) throw error;
  }
}

/** Waits for the deletions under way that may free events of these sessions. */
export async function awaitDeletions(engine: FreeServices, uids: readonly string[]): Promise<void> {
  const { ledger } = engine.stores;
  const deadline = performance.now() + ABANDONED_MS;
  for (const { id, note } of await pendingOperationsOf(ledger)) {
    if (note.kind !== "delete" || !(await descendsFrom(ledger, note.uid, uids))) continue;
    while ((await ledger.pendingOperations()).some((each) => each.id === id)) {
      if (performance.now() < deadline) await sleep(POLL_MS);
      else await finishDeletion(engine, id, note.uid);
    }
  }
}

async function descendsFrom(store: LedgerStore, uid: string, ancestors: readonly string[]): Promise<boolean> {
  const line = new Set([uid]);
  for (const each of line) {
    const parent = (await store.findSession({ uid: each }))?.parent;
    if (parent) line.add(parent.uid);
  }
  return ancestors.some((each) => line.has(each));
}
