import { refReadBy } from "@runledger/context";
import { type CallPart, callsOf, type Part } from "@runledger/events";
import { inputFingerprint, messageFingerprint } from "@runledger/projections";
import type { Message } from "@runledger/runtime";
import { type Body, isReference, type Sent } from "./body.ts";

/** Something that was said before a request, and that the request may repeat. */
export interface Heard {
  role: Sent["role"];
  /** An erased message or request has none, so no copy of it can be recognised. */
  key?: string;
  message?: Message;
  /** It is erased, excluded, rewound or deleted. */
  isRemoved: boolean;
  /** It is the first of several answers, and its caller may go on with another. */
  hasChoices?: boolean;
}

/** Equal for a message and a client's copy of it, which has no call of Read. */
export function keyOf(role: Sent["role"], content: string | Part[]): string {
  const calls = callsOf(content).filter((call) => refReadBy(call) === undefined);
  const inputs = calls.map(({ name, arguments: written }) => `${name} ${inputFingerprint(written)}`);
  return [role, messageFingerprint(role, content), ...inputs].join();
}

export function heardOf(message: Message, isRemoved: boolean): Heard {
  const roles = {
    "user.message": "user",
    "system.message": "system",
    "model.responded": "assistant",
    "tool.finished": "tool",
  } as const;
  const role = roles[message.type];
  const key = message.erased ? undefined : keyOf(role, message.payload.content);
  return { role, key, message, isRemoved: isRemoved || key === undefined };
}

/** Splits at the last answer that a request goes on from: what the request has after it, and what was heard after it. */
export function sinceSharedAnswer(heard: readonly Heard[], body: Body): { sent: Sent[]; since: Heard[] } {
  const { messages, isChained, previous } = body;
  const latest = heard.findLastIndex(({ role }) => role === "assistant");
  for (const [at, message] of [...messages.entries()].reverse()) {
    const key = message.role === "assistant" ? keyOf(message.role, message.content) : undefined;
    const isHeld = isReference(message);
    const found = isHeld ? latest : heard.findLastIndex((each) => key !== undefined && each.key === key);
    if (found !== -1) return { sent: messages.slice(at + 1), since: heard.slice(found + 1) };
  }
  if (!isChained) return { sent: messages, since: [...heard] };
  const named = heard.findLastIndex(({ message }) => previous && message?.payload.native?.fields.id === previous);
  return { sent: messages, since: heard.slice((named === -1 ? latest : named) + 1) };
}

/** The calls that a result may answer, those of the latest answer first. Without ids, they pair by name. */
export function* callsFor(heard: readonly Heard[], result: Sent): Generator<{ eventId: string; index: number }> {
  const isIts = ({ id, name }: CallPart): boolean =>
    id !== undefined && result.callId !== undefined ? id === result.callId : name === (result.name ?? name);
  for (let at = heard.length - 1; at >= 0; at--) {
    const { message, key } = heard[at] ?? {};
    if (message?.type !== "model.responded" || key === undefined) continue;
    for (const [index, call] of callsOf(message.payload.content).entries())
      if (isIts(call)) yield { eventId: message.id, index };
  }
}
