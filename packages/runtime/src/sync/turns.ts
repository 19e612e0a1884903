import { callsOf, partsOf } from "@runledger/events";
import type { ParsedMessage } from "@runledger/formats";
import type { Redactor } from "../redaction/redactor.ts";
import type { Conversation, RecordedCall, RecordedTurn } from "./conversation.ts";
import { contentPrint, hasPrint, type Printed, redactedPrints } from "./prints.ts";

type ToolReply = Extract<ParsedMessage, { role: "tool" }>;
export type ToolMessage = ToolReply & Printed;

export interface SentCall {
  id?: string;
  name: string;
  arguments: string;
  redactedArguments?: () => string;
  result?: ToolMessage;
}

/** A message of a caller's history, with the results of its calls. */
export interface SentTurn extends Printed {
  message: Exclude<ParsedMessage, { role: "tool" }>;
  calls: SentCall[];
  /** The recorded turn that it is, where it was not sent itself: a summary covers it, or only its results came. */
  standsFor?: RecordedTurn;
  /** An answer follows it in the caller's history. */
  answered?: boolean;
}

// A caller may resume from a body that we rendered. These are the words that rendering puts in the place of its own.
const SUMMARY = /^\[[^\]\n]* The messages are at ledger:\/\/history\/1-(\d+)\]/;
const LABEL =
  /^\[(The user's request, verbatim\.|(Kept|Pinned) (message|earlier message of yours), verbatim\]|(Kept|Pinned|Late) result of an earlier |The conversation starts here\.\]$|(?=[^\]\n]*:\]$)[^\]\n]*, from the result of )/;
const NO_RESULT = /^\[This call was (not run\.|interrupted and its outcome is unknown\.[^\]]*)\]$/;
const REPLACED =
  /^\[The (tool (returned no output|failed|was not run)|tool's outcome is unknown|result of this call was removed)|^\[[^\n]* at ledger:\/\/\S+\](\n|$)| is archived at ledger:\/\/archive\/\w+$| follows in the next user message\.\]$/;

function opening({ content }: Pick<ParsedMessage, "content">): string {
  const [first] = partsOf(content);
  return first?.type === "text" ? first.text : "";
}

/** Whether this is a placeholder of ours, which stands for whatever is recorded in its place. */
export function isPlaceholder({ content }: Pick<ParsedMessage, "content">): boolean {
  return partsOf(content).some((part) => part.type === "text" && REPLACED.test(part.text));
}

/** Whether this only says that a call has no result. */
export function isNoResult(result: ToolMessage): boolean {
  return NO_RESULT.test(opening(result));
}

/** The calls of a step that a caller sees. */
export function visibleCalls({ calls }: RecordedTurn): RecordedCall[] {
  return calls.filter(({ internal }) => !internal);
}

/** Puts the turns that a checkpoint of this session covers back in the place of its summary. */
function withoutSummary(sent: SentTurn[], { turns, checkpoints }: Conversation): SentTurn[] {
  const [summary] = sent;
  const throughSeq = summary?.message.role === "user" ? Number(SUMMARY.exec(opening(summary.message))?.[1]) : NaN;
  if (!summary || !checkpoints.includes(throughSeq)) return sent;
  const covered = turns.filter(({ seq }) => seq <= throughSeq);
  const isKept = (turn: SentTurn): boolean =>
    turn.message.role === "system" && covered.some(({ role, prints }) => role === "system" && hasPrint(turn, prints));
  const rest = sent.slice(1);
  while (rest[0] && isKept(rest[0])) rest.shift();
  // Where roles must alternate, the messages that follow the summary are joined to it.
  const joined = partsOf(summary.message.content).map((part) => contentPrint([part]));
  for (const turn of turns.slice(covered.length)) {
    if (turn.role === "assistant") break;
    if (rest[0]?.message.role !== "assistant" && !turn.prints.some((print) => joined.includes(print))) break;
    covered.push(turn);
  }
  return [...covered.map(reference), ...rest];
}

/** Groups a caller's messages into turns. A result whose call was not sent again is looked up in the conversation. */
export function turnsOf(
  messages: readonly ParsedMessage[],
  conversation: Conversation,
  redactor: Redactor,
): SentTurn[] {
  const { turns: recorded, printer } = conversation;
  const prints = printer.printAll(messages);
  const turns: SentTurn[] = [];
  const lastAnswer = messages.findLastIndex(({ role }) => role === "assistant");
  for (const [index, message] of messages.entries()) {
    const printed = { print: prints[index] ?? "", redactedPrints: redactedPrints(redactor, message) };
    // The last message is what the user has just said, whatever it looks like.
    if (message.role === "user" && index < messages.length - 1 && isLabelled(message, printed, recorded)) continue;
    if (message.role !== "tool") {
      const calls = callsOf(message.content).map((call): SentCall => {
        const redactedArguments = redactor.isActive ? () => redactor.arguments(call) : undefined;
        return { id: call.id, name: call.name, arguments: call.arguments, redactedArguments };
      });
      turns.push({ message, calls, ...printed, answered: index < lastAnswer });
      continue;
    }
    if (turns.length === 0) turns.push(...standIn(message, recorded));
    const call = callFor(message, turns);
    if (call) call.result = { ...message, ...printed };
    else {
      const content = [
        { type: "text", text: "[A tool's result, whose call is not in the conversation]" } as const,
        ...partsOf(message.content),
      ];
      const orphan = { role: "user" as const, content };
      turns.push({
        message: orphan,
        calls: [],
        print: contentPrint(content),
        redactedPrints: redactedPrints(redactor, orphan),
      });
    }
  }
  return withoutSummary(turns, conversation);
}

/** Whether rendering added this message. One that came from another session is recorded like any other. */
function isLabelled(message: ParsedMessage, printed: Printed, recorded: readonly RecordedTurn[]): boolean {
  return (
    recorded.length > 0 && LABEL.test(opening(message)) && !recorded.some(({ prints }) => hasPrint(printed, prints))
  );
}

function answers(result: ToolReply, call: { id?: string; name: string }): boolean {
  return result.callId !== undefined && call.id !== undefined
    ? result.callId === call.id
    : (result.name ?? call.name) === call.name;
}

/** Ids are reused, so a result belongs to the latest step that has such a call open. */
function callFor(result: ToolReply, turns: readonly SentTurn[]): SentCall | undefined {
  const isFor = (call: SentCall): boolean => !call.result && answers(result, call);
  return turns.findLast(({ calls }) => calls.some(isFor))?.calls.find(isFor);
}

function standIn(result: ToolReply, recorded: readonly RecordedTurn[]): SentTurn[] {
  const step = recorded.findLast((turn) => visibleCalls(turn).some((call) => answers(result, call)));
  return step ? [reference(step)] : [];
}

function reference(turn: RecordedTurn): SentTurn {
  const calls = visibleCalls(turn).map(({ id, name }) => ({ id, name, arguments: "" }));
  return { message: { role: turn.role, content: [] }, print: "", calls, standsFor: turn };
}
