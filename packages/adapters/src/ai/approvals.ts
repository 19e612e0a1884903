// Records the AI SDK's own tool approvals, which are read from its messages.
import { objectOf, objectsOf } from "@runledger/formats";
import type { CallQuery, Session } from "@runledger/runtime";
import type { ModelMessage, Tool } from "ai";
import { userTextHash } from "../core/asked-calls.ts";
import { noteReview, type Review } from "../core/review.ts";
import type { Target } from "../core/target.ts";
import { sessionOfTool } from "../core/tool-session.ts";
import type { CallOptions } from "./spec.ts";

const via = "ai-sdk";

/** The session of the model call that asked for a tool. */
export function sessionOf(
  target: Target,
  query: CallQuery & { id: string },
  { messages, abortSignal }: { messages?: ModelMessage[]; abortSignal?: AbortSignal },
): Promise<Session> {
  const isResumed = approvalOf(query.id, messages) !== undefined;
  return sessionOfTool(target, query, { run: abortSignal, userText: userTextHash(messages), isResumed });
}

/** A tool's `needsApproval`, which also records each request. */
export function recordingRequests(target: Target, name: string, tool: Tool): Tool["needsApproval"] {
  const { needsApproval } = tool;
  return async (input, call) => {
    const isNeeded = typeof needsApproval === "function" ? await needsApproval.call(tool, input, call) : true;
    const query = { name, id: call.toolCallId, input };
    if (isNeeded) await noteReview(await sessionOf(target, query, call), query, { via, parsedInput: input });
    return isNeeded;
  };
}

/** The approval that lets a call run. The SDK acts only on those in the last message. */
export function approvalOf(toolCallId: string, messages: readonly ModelMessage[] = []): Review | undefined {
  const replies = objectsOf(messages.at(-1)?.content).filter(({ type }) => type === "tool-approval-response");
  if (replies.length === 0) return undefined;
  const request = messages
    .flatMap(({ content }) => objectsOf(content))
    .findLast((part) => part.type === "tool-approval-request" && part.toolCallId === toolCallId);
  const reply = replies.find(({ approvalId, approved }) => approved === true && approvalId === request?.approvalId);
  return reply && { via, approved: true, reason: textIn(reply.reason) };
}

/** Records the denials among the tool results that end a request. Earlier ones were recorded before. */
export async function noteDenials(session: Session, { prompt }: CallOptions): Promise<void> {
  const results = prompt.slice(prompt.findLastIndex(({ role }) => role !== "tool") + 1);
  for (const { toolName, toolCallId, output } of results.flatMap(({ content }) => objectsOf(content))) {
    const { type, reason } = objectOf(output);
    if (type !== "execution-denied") continue;
    const query = { name: String(toolName), id: String(toolCallId) };
    await noteReview(session, query, { via, approved: false, reason: textIn(reason) });
  }
}

function textIn(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}
