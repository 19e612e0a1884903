import { hasCode, interpret, quote } from "@runledger/events";
import type { SessionLog } from "@runledger/ledger";
import { compareProjections, isVerified, type OnReplay } from "@runledger/projections";
import type { Finding } from "./audit.ts";
import type { Engine } from "./engine.ts";

/** The checkpoints that do not match the chain. They come from the ledger, since listing them would store a projection. */
export async function checkCheckpoints(log: SessionLog, onReplay: OnReplay): Promise<Finding[]> {
  const findings: Finding[] = [];
  for await (const raw of log.read({ types: ["context.compacted"] })) {
    onReplay(raw.seq, log.seq);
    try {
      const event = interpret(raw, log.name);
      if (event?.type !== "context.compacted" || event.erased || (await isVerified(event, log))) continue;
      findings.push(unverifiedCheckpoint(log.name, { seq: event.seq, throughSeq: event.payload.throughSeq }));
    } catch (error) {
      // An event from a newer release cannot be read, but its chain has verified.
      if (!hasCode(error, "unknown_event")) throw error;
    }
  }
  return findings;
}

export function unverifiedCheckpoint(
  session: string,
  { seq, throughSeq }: { seq: number; throughSeq: number },
): Finding {
  const message = `The checkpoint at seq ${seq} does not match the events up to ${throughSeq}, so it is never applied.`;
  return { session, seq, code: "checkpoint_unverified", message };
}

/** The first fault in what is stored for each projector that this process has. */
export async function checkProjections(engine: Engine, log: SessionLog, onReplay: OnReplay): Promise<Finding[]> {
  const faults = await compareProjections(engine.projectors, log, engine.stores, onReplay);
  return faults.map(({ projector, kind, problem, seq }) => {
    const damaged = kind === "damaged";
    const which = `The ${projector} projection of session ${quote(log.name)}`;
    return {
      session: log.name,
      seq,
      code: damaged ? "projection_damaged" : "projection_mismatch",
      projector,
      message: `${which} ${damaged ? "is damaged" : "disagrees with the ledger"}: ${problem}. \`rebuild\` mends it.`,
    };
  });
}
