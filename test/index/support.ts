import { openLedger } from "@runledger/runtime";
import { onTestFinished } from "vitest";
import { answer, call, say } from "../support/harness.ts";

export const CLAUDE = "claude-sonnet-4-5";
export const DAY_MS = 86_400_000;
export const MARCH = Date.UTC(2026, 2, 1, 12);

/** A ledger whose clock the test sets. Nothing is projected in the background, so every query has to catch up. */
export async function ledgerAt(location, options = {}) {
  const clock = { time: MARCH };
  const notices = [];
  const onNotice = (notice) => notices.push(notice);
  const ledger = await openLedger(location, { background: false, now: () => clock.time++, onNotice, ...options });
  onTestFinished(() => ledger.close());
  return { ledger, clock, notices };
}

export function paid(session, content, inputTokens, { model = CLAUDE, ...usage } = {}) {
  return answer(session, content, { usage: { inputTokens, outputTokens: 100, ...usage }, origin: { model } });
}

export async function chat(ledger, id, text, options = {}) {
  const session = await ledger.session(id, options);
  await say(session, text);
  return session;
}

/** Leaves a call that waits for approval, or that has started and has no outcome. */
export async function leaveCall(session, name, type) {
  const made = await answer(session, [call(name, { amount: 120 })]);
  const ref = { eventId: made.id, index: 0 };
  await session.append([{ type, payload: { call: ref } }]);
  return { ...ref, seq: made.seq };
}

export const ALL = { waitMs: Infinity };

export const idsOf = async (ledger, options = {}) =>
  (await ledger.findSessions({ ...ALL, ...options })).sessions.map(({ id }) => id);

export async function hitsOf(ledger, text, options = {}) {
  const hits = [];
  for (let page = {}, isFirst = true; isFirst || page.next; isFirst = false) {
    page = await ledger.search(text, { ...ALL, ...options, after: page.next });
    hits.push(...page.hits.map(({ session, seq }) => `${session} ${seq}`));
  }
  return hits;
}

export async function tokensBy(ledger, by, options = {}) {
  const { rows } = await ledger.usage({ ...ALL, by, ...options });
  return Object.fromEntries(rows.map(({ key, inputTokens }) => [key, inputTokens]));
}
