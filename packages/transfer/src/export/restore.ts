import { addPendingOperation, type Engine, pendingOperationsOf } from "@runledger/engine";
import { failpoint, quote, RunledgerError } from "@runledger/events";
import { type Exported, ExportReader } from "@runledger/ledger/export";
import { awaitDeletions, type EraseServices, finishImport } from "@runledger/lifecycle";
import { CHECK_SHARE } from "../import/check.ts";
import type { ImportResult } from "../import/result.ts";
import type { CheckedExport } from "./check.ts";
import { asDamage } from "./file.ts";
import { isLive, nameTaken, type Plan, planRestore, writtenRuns } from "./plan.ts";
import { OpenCalls } from "./scan.ts";
import { SharedMedia } from "./shared-media.ts";
import { RestoreWriter } from "./writer.ts";

type RestoreServices = EraseServices & Pick<Engine, "find">;

/** How often an import starts again because a deletion took events that it had found in the store. */
const ATTEMPTS = 3;

/** Adds to a store what it lacks of an export, with the same uids, ids and hashes. A new session is named last. */
export async function restore(engine: RestoreServices, checked: CheckedExport): Promise<ImportResult> {
  const { options } = checked;
  const { ledger } = engine.stores;
  const { toolCalls, toolResults } = checked.scan;
  const writer = new RestoreWriter(engine.events);
  let plans: [Plan, ...Plan[]] | undefined;
  for (let attempt = 0; !plans && attempt < ATTEMPTS; attempt++) plans = await storeAndName(engine, checked, writer);
  if (!plans)
    throw new RunledgerError("conflict", "Deletions keep removing events that this export needs. Import it again.");
  failpoint("import.named");
  const uids = new Set(plans.map(({ scan }) => scan.head.session));
  for (const { id, note } of await pendingOperationsOf(ledger))
    if (note.kind === "import" && uids.has(note.uid)) await finishImport(engine, id, note);
  for (const message of plans.flatMap(warningsOf)) options.onWarning?.(message);
  options.onProgress?.(checked.source.bytes, checked.source.bytes);
  const { events, checkpoints } = writer;
  const [{ name: session }, ...threads] = plans;
  const children = threads.map(({ name }) => name);
  return { session, format: "export", events, toolCalls, toolResults, checkpoints, skipped: {}, children };
}

/**
 * Gives `undefined` if a deletion freed some of the events meanwhile. Only a named session protects what it inherits,
 * so the deletions that began before it had its name are waited for.
 */
async function storeAndName(
  engine: RestoreServices,
  checked: CheckedExport,
  writer: RestoreWriter,
): Promise<[Plan, ...Plan[]] | undefined> {
  const { ledger } = engine.stores;
  const { scan } = checked;
  const runs = [scan, ...scan.threads].flatMap((each) => each.runs.filter(({ from }) => from > each.inherited));
  const uids = runs.map(({ uid }) => uid);
  const isWhole = async (): Promise<boolean> => {
    await awaitDeletions(engine, uids);
    for (const { uid, to } of runs) if ((await ledger.extent(uid)) < to) return false;
    return true;
  };
  await awaitDeletions(engine, uids);
  const plans = await planRestore(engine.events, scan, checked.options.session);
  // A lost thread must be reported before its id is used again.
  for (const { name } of plans.slice(1)) await engine.find(name);
  for (const {
    scan: { head },
    erasures,
    blanks,
  } of plans) {
    if (erasures.length + blanks.length > 0)
      await addPendingOperation(ledger, { kind: "import", uid: head.session, throughSeq: head.seq, erasures, blanks });
  }
  if (plans.flatMap(writtenRuns).some(({ extent, to }) => extent < to)) await copy(checked, plans, writer);
  const unnamed = plans.flatMap(({ name, runs }) =>
    runs.slice(-1).flatMap((run) => (isLive(run) ? [] : { name, run })),
  );
  if (unnamed.length === 0) return plans;
  for (const { run } of unnamed) if (run.extent >= run.to) await writer.end(run);
  failpoint("import.stored");
  if (!(await isWhole())) return undefined;
  // The session is named last, so that nobody finds it without its threads.
  for (const { name, run } of unnamed.toReversed()) {
    if (!(await ledger.setName(run.uid, name))) throw nameTaken(name);
    engine.events.forget(run.uid);
  }
  return (await isWhole()) ? plans : undefined;
}

function warningsOf(plan: Plan): string[] {
  const { name, scan, erasures } = plan;
  const seqs = erasures.map(({ seq }) => seq).join(", ");
  const where = `seq ${seqs}${scan.outer ? ` of ${quote(name)}` : ""}`;
  const marked = writtenRuns(plan)
    .filter(({ disownAfter }) => disownAfter)
    .map((run) => (isLive(run) && run.known?.name) || name);
  return [
    ...marked.map((each) => `Session ${quote(each)} has open calls. An added event says that they never run here.`),
    ...(seqs ? [`Only the export or only this store had erased ${where}. It is now erased in this store.`] : []),
  ];
}

/** Copies the export's events. The file is verified again and compared with the first pass, in case it changed. */
async function copy(
  { source, scan, options }: CheckedExport,
  plans: readonly Plan[],
  writer: RestoreWriter,
): Promise<void> {
  const onRead = (done: number): void =>
    options.onProgress?.(Math.floor(source.bytes * CHECK_SHARE + done * (1 - CHECK_SHARE)), source.bytes);
  const targets = new Map(
    plans.flatMap((plan) =>
      writtenRuns(plan).map((run) => [run.uid, { run, scanned: plan.scan, calls: new OpenCalls() }]),
    ),
  );
  const reader = new ExportReader(source.label);
  const shared = new SharedMedia();
  const each = async (exported: Exported): Promise<void> => {
    const { raw, body, media, blobs } = exported;
    const target = targets.get(raw.session);
    if (!target || raw.hash !== target.scanned.hashes.at(raw.seq) || !body !== target.scanned.erased.has(raw.seq))
      throw reader.damaged("the file changed while it was imported", raw.seq);
    for (const [digest, bytes] of blobs) if (scan.sharedMedia.has(digest)) await shared.keep(digest, bytes);
    const { run, calls } = target;
    calls.add(exported.event);
    if (raw.seq <= run.extent) return;
    for (const digest of media) if (!blobs.has(digest)) blobs.set(digest, await shared.get(digest));
    await writer.add(run, exported, calls.inStep);
  };
  const head = await reader
    .read(source.chunks(onRead), each)
    .catch((error: unknown) => Promise.reject(asDamage(error)))
    .finally(() => shared.close());
  if (head.hash !== scan.head.hash)
    throw new RunledgerError("export_damaged", `${source.label} changed while it was imported.`);
}
