import type { SessionReader } from "@runledger/engine";
import { messagesIn, type Wording, wordingOf } from "@runledger/projections";
import { samePrompt } from "./prompt.ts";
import { type SentRequest, type SentUnit, withUnits } from "./request.ts";

function keyOf({ fingerprint, calls = [] }: Pick<Wording, "fingerprint" | "calls">): string {
  return [fingerprint, ...calls.map(({ input }) => input)].join();
}

/**
 * Undoes the redaction of messages that are stored already. A caller may send back what the hook wrote, and many
 * patterns would change their own output a second time.
 */
export async function asStored(reader: SessionReader, request: SentRequest): Promise<SentRequest> {
  const given = request.unredacted?.();
  if (!given) return request;
  const { state } = await reader.fingerprints();
  const left = new Map<string, number>();
  for (const key of state.turns.flatMap(messagesIn).map((each) => keyOf(wordingOf(each))))
    left.set(key, (left.get(key) ?? 0) + 1);
  // Each stored message stands for one of the request's. A further copy is new, and is redacted.
  const take = ({ messages }: SentUnit): boolean => {
    const keys = messages.map(keyOf);
    if (!keys.every((key) => left.get(key))) return false;
    for (const key of keys) left.set(key, (left.get(key) ?? 0) - 1);
    return true;
  };
  const base = samePrompt(given, (await reader.transcript()).view.config) ? given : request;
  const units = request.units.map((unit, at) => {
    const original = given.units[at] ?? unit;
    if (at < request.leading) return base === given ? original : unit;
    return [original, unit].find(take) ?? unit;
  });
  return withUnits(base, units);
}
