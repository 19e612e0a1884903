import type { EventType } from "@runledger/runtime";
import type { Command } from "commander";
import { UsageError } from "../errors.ts";
import { positive } from "../options.ts";
import { oneLine, print, printJson, timestamp } from "../output.ts";
import { type Common, withSession } from "../store.ts";

interface Flags extends Common {
  from?: number;
  to?: number;
  type?: EventType[];
}

export function addLog(program: Command): void {
  program
    .command("log")
    .summary("list a session's events")
    .description("List a session's events, a line each, checking each against its hashes.")
    .argument("<id>", "the session")
    .option("--from <seq>", "the first event", positive)
    .option("--to <seq>", "the last event", positive)
    .option(
      "--type <types>",
      "only these event types, separated by commas (repeatable)",
      (text, earlier: string[] = []) => [...earlier, ...text.split(",")],
    )
    .action((id: string, _: unknown, command: Command) => run(id, command.optsWithGlobals<Flags>()));
}

async function run(sessionId: string, flags: Flags): Promise<void> {
  if ((flags.from ?? 1) > (flags.to ?? Infinity)) throw new UsageError("--from must not come after --to.");
  const { isEventType, PAYLOADS, quote } = await import("@runledger/events");
  const unknown = flags.type?.find((type) => !isEventType(type));
  if (unknown !== undefined)
    throw new UsageError(`${quote(unknown)} is not an event type. Use one of: ${Object.keys(PAYLOADS).join(", ")}.`);
  const { previewOf } = await import("@runledger/server/inspect/preview");

  await withSession(flags, sessionId, async (session) => {
    for await (const event of session.events({ raw: true, from: flags.from, to: flags.to, types: flags.type })) {
      const { id, seq, type, time, hash, payload, actor, causedBy, imported, sourceTime, erased } = event;
      if (flags.json)
        await printJson({ id, seq, type, time, hash, payload, actor, causedBy, imported, sourceTime, erased });
      else
        await print(
          `${String(seq).padStart(6)}  ${timestamp(sourceTime ?? time)}  ${type.padEnd(18)}  ${oneLine(previewOf(event), 100)}`,
        );
    }
  });
}
