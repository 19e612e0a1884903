// A framework sends each step of a run with the options of the call that began it, its request id and seq included.
import { callsOf, type Part, sha256 } from "@runledger/events";
import { callFingerprints, messageFingerprint } from "@runledger/projections";
import { isResultOf, type SentMessage, type SentRequest } from "../history/request.ts";

/** The results of tools that a request goes on from. One that goes on from a final answer, or from none, has none. */
export function latestResults(request: SentRequest | undefined): SentMessage[] {
  const last = request?.turns.findLast(({ message }) => message.role === "assistant" || message.role === "tool");
  if (!last) return [];
  return last.message.role === "tool" ? [last.message] : last.results.filter((result) => result !== undefined);
}

/** The answer that a request ends in, and asks the model to go on with, as after Anthropic's `pause_turn`. */
function continuedAnswer(request: SentRequest | undefined): SentMessage | undefined {
  const last = request?.turns.at(-1)?.message;
  return last?.role === "assistant" && latestResults(request).length === 0 ? last : undefined;
}

/** The id that one step of a run is recorded under. A repeat of the run takes the same steps, so it gives the same ids. */
export function stepId(requestId: string, request: SentRequest | undefined, step?: string): string {
  if (step !== undefined) return step === "" ? requestId : `${requestId}#${sha256(step).slice(0, 16)}`;
  const results = latestResults(request);
  const continued = continuedAnswer(request);
  if (!request || (results.length === 0 && !continued)) return requestId;
  // Some providers give calls no ids, or the same ones in each step.
  const answers = request.turns.filter(({ message }) => message.role === "assistant");
  const calls = answers.at(-1)?.message.calls ?? results.map(({ callId, fingerprint }) => callId ?? fingerprint);
  return `${requestId}#${sha256(JSON.stringify([answers.length, continued?.fingerprint ?? calls])).slice(0, 16)}`;
}

/** Whether a request ends in this answer or brings the results of its calls, and so has seen it. */
export function goesOnFrom(request: SentRequest | undefined, answer: string | Part[]): boolean {
  const continued = continuedAnswer(request);
  if (continued) return continued.fingerprint === messageFingerprint("assistant", answer);
  const [results, made] = [latestResults(request), callFingerprints(callsOf(answer))];
  return results.length > 0 && results.every((result) => made.some((call) => isResultOf(result, call)));
}
