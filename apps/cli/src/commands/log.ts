import type { EventType, Part, RawEvent, RuntimeEvent } from "@runledger/runtime";
import type { Command } from "commander";
import { type Common, positive, withSession } from "../options.ts";
import { counted, number, oneLine, print, printJson, timestamp } from "../output.ts";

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
    .option("--type <types>", "only these event types, separated by commas", (text) => text.split(","))
    .action((id: string, _: unknown, command: Command) => run(id, command.optsWithGlobals<Flags>()));
}

async function run(sessionId: string, flags: Flags): Promise<void> {
  const { isEventType, PAYLOAD_VERSION, quote, RunledgerError } = await import("@runledger/events");
  const unknown = flags.type?.find((type) => !isEventType(type));
  if (unknown !== undefined) throw new RunledgerError("invalid_input", `${quote(unknown)} is not an event type.`);
  const isKnown = (event: RawEvent): event is RuntimeEvent =>
    isEventType(event.type) && event.version === PAYLOAD_VERSION;

  await withSession(flags, sessionId, async (session) => {
    for await (const event of session.events({ raw: true, from: flags.from, to: flags.to, types: flags.type })) {
      const { id, seq, type, time, hash, payload, actor, causedBy, imported, sourceTime, erased } = event;
      const gist = flags.json
        ? ""
        : erased
          ? "[erased]"
          : oneLine(isKnown(event) ? gistOf(event) : JSON.stringify(payload), 100);
      if (flags.json)
        await printJson({ id, seq, type, time, hash, payload, actor, causedBy, imported, sourceTime, erased });
      else await print(`${String(seq).padStart(6)}  ${timestamp(sourceTime ?? time)}  ${type.padEnd(18)}  ${gist}`);
    }
  });
}

function gistOf(event: RuntimeEvent): string {
  switch (event.type) {
    case "user.message":
    case "system.message":
    case "model.responded":
      return contentGist(event.payload.content);
    case "tool.finished":
      return `${event.payload.name ?? "tool"} ${event.payload.outcome}: ${contentGist(event.payload.content)}`;
    case "session.configured":
      return Object.entries(event.payload)
        .map(([key, value]) => (typeof value === "number" ? `${key} ${number(value)}` : key))
        .join(", ");
    case "model.requested":
      return `${event.payload.purpose}, ${event.payload.dialect}, ${counted(event.payload.tokens, "token")}`;
    case "model.failed":
      return `${event.payload.kind}: ${event.payload.message}`;
    case "context.pruned":
      return `${counted(event.payload.items.length, "item")}: ${[...new Set(event.payload.items.map(({ reason }) => reason))].join(", ")}`;
    case "context.compacted":
      return `through ${event.payload.throughSeq}, ${event.payload.method}: ${event.payload.summary}`;
    default:
      return JSON.stringify(event.payload);
  }
}

function contentGist(content: string | readonly Part[]): string {
  if (typeof content === "string") return content;
  const gists = content.map((part) => {
    if (part.type === "text") return part.text;
    if (part.type === "call") return `→ ${part.name} ${part.arguments}`;
    return `[${"mediaType" in part ? part.mediaType : part.type}]`;
  });
  return gists.join(" ");
}
