// The SDK's interruptions. A rejected call never reaches its tool, so it is found when its result goes to the model.
import type { FunctionTool, ModelRequest, RunContext } from "@openai/agents";
import type { Session } from "@runledger/runtime";
import { field } from "../core/json.ts";
import { noteReview, type Review } from "../core/review.ts";
import type { Target } from "../core/target.ts";
import { sessionOf, turnOf } from "./turn.ts";

const via = "openai-agents";

type RunAndAgent = Parameters<FunctionTool["isEnabled"]>;
type Decided = { name: string; namespace?: string; callId: string };

/** For each turn, and by tool name, the context and agent of the run that is about to call its model. */
const runsByTurn = new WeakMap<object, Map<string, RunAndAgent>>();

/** What `tool()` makes of a `needsApproval` that is no function. */
const CONSTANT_POLICY = /typeof \w+\.needsApproval/;

/** Makes `guarded`, the copy of a tool, record its interruptions. With `always`, every call needs approval. */
export function recordApprovals(target: Target, guarded: FunctionTool, always: boolean): void {
  const { name, needsApproval, isEnabled } = guarded;
  const record = (): void => {
    guarded.isEnabled = (...run) => {
      const turn = turnOf();
      if (turn) runsByTurn.set(turn, (runsByTurn.get(turn) ?? new Map<string, RunAndAgent>()).set(name, run));
      return isEnabled(...run);
    };
    // A call that is over, or that was decided from another process, does not interrupt the run again.
    guarded.needsApproval = async (context, input, id) => {
      if (!always && !(await needsApproval(context, input, id))) return false;
      const query = { name, id, input };
      const isResumed = id !== undefined && approvalOf(context, { name, callId: id }) !== undefined;
      return noteReview(await sessionOf(target, query, isResumed), query, { via });
    };
  };
  if (always || !CONSTANT_POLICY.test(String(needsApproval))) record();
  // With any `needsApproval` function, the SDK interrupts on invalid arguments. So leave a constant `false` alone.
  else void Reflect.apply(needsApproval, undefined, []).then((isNeeded: boolean) => isNeeded && record());
}

function toolNameOf({ name, namespace }: Decided): string {
  return namespace && namespace !== name && !name.startsWith(`${namespace}.`) ? `${namespace}.${name}` : name;
}

/** The approval that has let a call through. */
export function approvalOf(context: RunContext, call: Decided | undefined): Review | undefined {
  const isApproved = call && context?.isToolApproved?.({ toolName: toolNameOf(call), callId: call.callId });
  return isApproved ? { via, approved: true } : undefined;
}

/** Records the rejections among the results after the last call. Earlier ones were recorded before. */
export async function noteRejections(session: Session, request: ModelRequest): Promise<void> {
  const { input } = request;
  if (typeof input === "string") return;
  for (const item of input.slice(input.findLastIndex(({ type }) => type === "function_call") + 1)) {
    if (item.type !== "function_call_result") continue;
    const name = item.name.slice(item.name.lastIndexOf(".") + 1);
    const [context, agent] = runsByTurn.get(Object(turnOf(request)))?.get(name) ?? [];
    const asked = { toolName: toolNameOf(item), callId: item.callId, agent };
    if (context?.isToolApproved(asked) !== false) continue;
    const text = field(item.output, "text");
    const reason = typeof text === "string" ? text : undefined;
    // After `alwaysReject`, the SDK calls every call of the tool rejected, even one that has run beside this one.
    const unlessStarted = context.isToolApproved({ ...asked, callId: "" }) === false;
    await noteReview(session, { name, id: item.callId }, { via, approved: false, reason, unlessStarted });
  }
}
