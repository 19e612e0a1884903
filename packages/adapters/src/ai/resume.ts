import { callsOf, type Payload } from "@runledger/events";
import type { Session } from "@runledger/runtime";
import { throwIfStopped } from "../core/state.ts";
import type { Call } from "./call.ts";
import { requestOf } from "./request.ts";
import type { Generated } from "./spec.ts";
import { NO_USAGE } from "./usage.ts";

type ToolCall = Extract<Generated["content"][number], { type: "tool-call" }>;

/** A step that is handed to the SDK from the ledger, with no request. */
export type Resumed = Pick<Generated, "finishReason" | "usage" | "warnings"> & { content: ToolCall[] };

const guardedNames = new WeakMap<Session, Set<string>>();
/**
 * A session is `answered` once the model has answered through it, and `handed` while the SDK has a resumed step. An
 * attempt that fails before then, as when the dead process's lease has not run out, leaves the step for the next.
 */
const progress = new WeakMap<Session, "handed" | "answered">();

export function noteGuarded(session: Session, name: string): void {
  guardedNames.set(session, (guardedNames.get(session) ?? new Set<string>()).add(name));
}

export function noteAnswered(session: Session): void {
  progress.set(session, "answered");
}

/**
 * The calls of the step at which an earlier process died, if this request only takes up that work again. Only the SDK
 * can validate and dispatch them, so it gets them once more, and each tool's guard decides whether it runs.
 */
export async function unfinishedStep({ session, model, params, options }: Call): Promise<Resumed | undefined> {
  if (progress.get(session) === "answered") return undefined;
  return Promise.resolve().then(async () => {
    const reached = progress.get(session);
    if (reached === "handed") progress.delete(session);
    // If the ledger failed the step's tools, the step is handed over again next time.
    throwIfStopped(session);
    if (reached) return undefined;
    const open = (await session.openCalls()).findLast(({ foreign }) => !foreign);
    if (!open || !(await lastAnswer(session, open.seq))) return undefined;
    // A caller that has the step already, as after the SDK's own approval, must not get it twice.
    const isOpen = (part: object): boolean => "toolCallId" in part && part.toolCallId === open.id;
    if (params.prompt.findLast((message) => message.role === "assistant")?.content.some(isOpen)) return undefined;
    const { body, secrets } = requestOf(params, model);
    const { readTool } = await session.sync("ai-sdk", body, { history: options.history, secrets });
    const answer = await lastAnswer(session, open.seq);
    if (answer?.stopReason !== "calls") return undefined;
    const calls = callsOf(answer.content).filter(({ name }) => name !== readTool);
    // A tool without a guard would simply run again.
    if (calls.length === 0 || !calls.every(({ id, name }) => id && guardedNames.get(session)?.has(name)))
      return undefined;
    for (const call of await session.openCalls())
      if (call.name === readTool && call.seq === open.seq) await session.runTool(call, () => undefined);
    progress.set(session, "handed");
    return {
      content: calls.map(({ id = "", name, arguments: input }) => ({
        type: "tool-call",
        toolCallId: id,
        toolName: name,
        input,
      })),
      finishReason: { unified: "tool-calls", raw: undefined },
      usage: NO_USAGE,
      warnings: [],
    };
  });
}

/** The answer at `seq`, unless the conversation has moved on since. */
async function lastAnswer(session: Session, seq: number): Promise<Payload<"model.responded"> | undefined> {
  let answer: Payload<"model.responded"> | undefined;
  for await (const event of session.events({ from: seq })) {
    if (event.seq === seq && event.type === "model.responded") answer = event.payload;
    else if (/^(model\.|user\.|system\.|context\.rewound)/.test(event.type)) return undefined;
  }
  return answer;
}
