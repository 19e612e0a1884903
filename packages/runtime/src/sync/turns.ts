import { callsOf, partsOf } from "@runledger/events";
import type { ParsedMessage } from "@runledger/formats";
import type { Conversation, RecordedTurn } from "./conversation.ts";
import { contentPrint } from "./prints.ts";

export type ToolMessage = Extract<ParsedMessage, { role: "tool" }> & { print: string };

export interface SentCall {
  id?: string;
  name: string;
  arguments: string;
  result?: ToolMessage;
}

/** A message of a caller's history, with the results of its calls. */
export interface SentTurn {
  message: Exclude<ParsedMessage, { role: "tool" }>;
  print: string;
  calls: SentCall[];
  /** For results that came without their step: the step that they answer. */
  standsFor?: RecordedTurn;
}

/** Groups a caller's messages into turns. A result whose call was not sent again is looked up in the conversation. */
export function turnsOf(messages: readonly ParsedMessage[], { turns: recorded, printer }: Conversation): SentTurn[] {
  const prints = printer.printAll(messages);
  const turns: SentTurn[] = [];
  for (const [index, parsed] of messages.entries()) {
    const message = { ...parsed, print: prints[index] ?? "" };
    if (message.role !== "tool") {
      const calls =
        message.role === "assistant"
          ? callsOf(message.content).map(({ id, name, arguments: text }) => ({ id, name, arguments: text }))
          : [];
      turns.push({ message, calls, print: message.print });
      continue;
    }
    if (turns.length === 0) turns.push(...standIn(message, recorded));
    const call = callFor(message, turns);
    if (call) call.result = message;
    else {
      const content = [
        { type: "text", text: "[A tool's result, whose call is not in the conversation]" } as const,
        ...partsOf(message.content),
      ];
      turns.push({ message: { role: "user", content }, calls: [], print: contentPrint(content) });
    }
  }
  return turns;
}

function answers(result: ToolMessage, call: { id?: string; name: string }): boolean {
  return result.callId !== undefined && call.id !== undefined
    ? result.callId === call.id
    : (result.name ?? call.name) === call.name;
}

/** Ids are reused, so a result belongs to the latest step that has such a call open. */
function callFor(result: ToolMessage, turns: readonly SentTurn[]): SentCall | undefined {
  const isFor = (call: SentCall): boolean => !call.result && answers(result, call);
  return turns.findLast(({ calls }) => calls.some(isFor))?.calls.find(isFor);
}

function standIn(result: ToolMessage, recorded: readonly RecordedTurn[]): SentTurn[] {
  const step = recorded.findLast(({ calls }) => calls.some((call) => answers(result, call)));
  const calls = step?.calls.map(({ id, name }) => ({ id, name, arguments: "" })) ?? [];
  return step ? [{ message: { role: "assistant", content: [] }, print: "", calls, standsFor: step }] : [];
}
