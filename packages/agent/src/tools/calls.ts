import { eventAt, idempotencyKeyOf, type SessionReader } from "@runledger/engine";
import {
  type CallPart,
  type CallRef,
  callsOf,
  type NewPart,
  type Part,
  type Payload,
  parseJsonText,
  quote,
  RunledgerError,
  type StopReason,
} from "@runledger/events";
import { type Capabilities, wireToolName } from "@runledger/formats";
import type { SessionLog } from "@runledger/ledger";
import type { Config, UnsettledCall } from "@runledger/projections";

/** A call that a model made. `eventId` and `index` identify it; the provider's `id` may be absent or reused. */
export interface ToolCall extends CallRef {
  id?: string;
  name: string;
  /**
   * The parsed arguments, or the text for a freeform tool. `undefined` if they are not valid JSON, or were read back
   * redacted.
   */
  input: unknown;
}

/** A call without a settled outcome. */
export interface OpenCall extends ToolCall {
  /** The seq of the answer that made it. */
  seq: number;
  /** `unknown` means that it started, and so may have taken effect. */
  state: "not-started" | "awaiting-approval" | "unknown";
  /** It was inherited or imported, so this session will never run it. It can still be settled. */
  foreign: boolean;
  /** What the tool was, or will be, given. It is the way to ask an outside system what happened. */
  idempotencyKey: string;
}

export function inputOf(call: CallPart): unknown {
  if (call.redacted) return undefined;
  if (call.freeform) return call.arguments;
  try {
    return parseJsonText(call.arguments.trim() === "" ? "{}" : call.arguments, "A call");
  } catch {
    return undefined;
  }
}

export function toolCallsOf(
  eventId: string,
  content: string | readonly (Part | NewPart)[],
  { tools = [] }: Config,
  capabilities: Capabilities,
): ToolCall[] {
  // A name that the provider would refuse was sent in another spelling, which the model then uses.
  const ownName = (sent: string): string =>
    tools.some(({ name }) => name === sent)
      ? sent
      : (tools.find(({ name }) => name !== undefined && wireToolName(name, capabilities) === sent)?.name ?? sent);
  return callsOf(content).map((call, index) => ({
    eventId,
    index,
    id: call.id,
    name: ownName(call.name),
    input: inputOf(call),
  }));
}

type Answer = Payload<"model.responded"> & { calls: CallPart[] };

/** Cached, because each call of a step needs the same answer, and reading it again for each would take quadratic time. */
const lastAnswers = new WeakMap<SessionLog, { eventId: string; answer: WeakRef<Promise<Answer>> }>();

export async function readAnswer(log: SessionLog, seq: number): Promise<Answer> {
  const event = await eventAt(log, seq);
  if (event?.type !== "model.responded") throw new Error(`event ${seq} has open calls but is not an answer`);
  return { ...event.payload, calls: callsOf(event.payload.content) };
}

/** An open call as the ledger holds it. The caller's own copy of the name and arguments is not trusted. */
export async function recordedCall(
  { log }: SessionReader,
  { eventId, seq, index }: UnsettledCall,
): Promise<{ part: CallPart; content: string | Part[]; stopReason?: StopReason }> {
  const last = lastAnswers.get(log);
  const reading = (last?.eventId === eventId && last.answer.deref()) || readAnswer(log, seq);
  lastAnswers.set(log, { eventId, answer: new WeakRef(reading) });
  const { calls, content, stopReason } = await reading.catch((error: unknown) => {
    lastAnswers.delete(log);
    throw error;
  });
  const part = calls[index];
  if (!part) throw new Error(`the call ${index} of event ${seq} is open but not in the ledger`);
  return { part, content, stopReason };
}

export async function openCalls(
  reader: SessionReader,
  calls: readonly UnsettledCall[],
  config: Config,
  capabilities: Capabilities,
): Promise<OpenCall[]> {
  const open: OpenCall[] = [];
  const steps = new Map<number, ToolCall[]>();
  for (const call of calls) {
    const step =
      steps.get(call.seq) ??
      toolCallsOf(call.eventId, (await readAnswer(reader.log, call.seq)).content, config, capabilities);
    steps.set(call.seq, step);
    const made = step[call.index];
    const foreign = call.foreign ?? false;
    // A foreign call may have been started by the session that made it.
    const state =
      call.startedSeq !== undefined || foreign
        ? "unknown"
        : (call.approval ?? call.review) === "requested"
          ? "awaiting-approval"
          : "not-started";
    if (made)
      open.push({ ...made, seq: call.seq, state, foreign, idempotencyKey: idempotencyKeyOf(call.repeats ?? call) });
  }
  return open;
}

/** Just the identity of a call, checked. */
export function refOf(call: CallRef): CallRef {
  if (typeof call?.eventId === "string" && Number.isInteger(call.index))
    return { eventId: call.eventId, index: call.index };
  throw new RunledgerError(
    "invalid_input",
    "A call needs the `eventId` and `index` that `callModel` or `openCalls` gave it.",
  );
}

export function notOpen({ log }: SessionReader, call: CallRef): RunledgerError {
  return new RunledgerError(
    "call_not_open",
    `The call ${quote(idempotencyKeyOf(call))} is not open in session ${quote(log.name)}.`,
  );
}
