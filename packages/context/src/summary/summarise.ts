import { usableTokens } from "../budget.ts";
import type { Tokenizer } from "../estimate.ts";
import type { PlanInput } from "../plan/input.ts";
import type { Size } from "../size.ts";
import { lengthWithin } from "../text.ts";
import { looksTruncated } from "../truncation.ts";
import type { Summary, SummaryJob } from "./job.ts";
import { type Chunk, coveredText, summaryRequest } from "./request.ts";

export interface SummaryGoal {
  throughSeq: number;
  /** The most that the summary may take. */
  tokens: number;
  /** The most that one summary request may take. */
  limit: Size;
  /** The covered messages are in the provider's cache, so the first attempt extends the agent's prompt. */
  isCached?: boolean;
}

const ATTEMPTS = 2;
const MAX_HALVINGS = 6;
/** The instructions, and the frame around the conversation. */
const PROMPT = { tokens: 360, bytes: 2000 };
const MIN_SUMMARY_TOKENS = 40;
/** No server truncates a prompt to fewer tokens than this, so a lower count is simply wrong. */
const MIN_CUT_TOKENS = 2000;
/** After a server truncates a request, later ones take this share of what it read, in case the estimate is low. */
const CUT_SHARE = 0.8;
const ERROR_TEXT =
  /^\s*(?:(?:api |http )?error\b\s*(?:[:(]|code|\d{3}|generating)|\w+Error:|[45]\d\d (?:bad|unauth|forbid|not found|too many|internal|service|gateway|\{)|\{\s*"(?:error|type"\s*:\s*"error)|<!doctype|<html|(?:i'm |i am )?sorry,|i (?:can't|cannot|am unable to) (?:help|assist|summari[sz]e|comply))/i;

/** Extends the previous summary over the covered messages, a chunk at a time. `undefined` if that fails. */
export async function summarise(input: PlanInput, goal: SummaryGoal, job: SummaryJob): Promise<string | undefined> {
  const { view, budget, estimator, measure } = input;
  const { throughSeq } = goal;
  // The model counts in its own tokens, and the estimate may run this much higher.
  const maxTokens = Math.floor(goal.tokens / 1.3);
  const covered = await coveredText(view, throughSeq);
  if (maxTokens < MIN_SUMMARY_TOKENS || covered === "") return undefined;
  const { summaryWindow } = budget;
  let room = Math.min(goal.limit.tokens, usableTokens(summaryWindow), summaryWindow - goal.tokens) / measure.scale;
  const inherited = view.checkpoint?.summary ?? "";

  let previous = inherited;
  let [failures, halvings, maxLength] = [0, 0, Infinity];
  // Only the whole has to shrink: a short last chunk can rightly make the notes longer than itself.
  const accept = async (answer: Exclude<Summary, string>, to: number): Promise<boolean> => {
    const original = estimator.count(inherited + covered.slice(0, Math.min(to, goal.tokens * 16)));
    const problem = problemWith(answer, estimator.count, goal.tokens, original);
    if (problem !== undefined) await job.refused(problem);
    return problem === undefined;
  };
  if (goal.isCached && job.extend) {
    const answer = await job.extend({ throughSeq, focus: job.focus, extension: { maxTokens } }, input);
    if (!("failed" in answer) && (await accept(answer, covered.length))) return answer.text.trim();
    failures++;
  }
  for (let from = 0; from < covered.length; ) {
    job.signal?.throwIfAborted();
    const carried = previous + (job.focus ?? "");
    const tokens = room - PROMPT.tokens - estimator.count(carried);
    const bytes = goal.limit.bytes - PROMPT.bytes - jsonBytes(carried);
    const to = from + chunkLength(covered.slice(from), { tokens, bytes, maxLength }, estimator.count);
    if (to === from) return undefined;

    const chunk: Chunk = { range: [from, to], previous, maxTokens };
    const request = { ...summaryRequest(covered, chunk, job.focus), signal: job.signal };
    const answer = await job.summarise(request, { throughSeq, focus: job.focus, chunk }, input);
    if ("failed" in answer) {
      if (answer.tooLarge ? ++halvings > MAX_HALVINGS : ++failures === ATTEMPTS) return undefined;
      if (answer.tooLarge) maxLength = Math.floor((to - from) / 2);
      continue;
    }
    const { inputTokens: read = 0 } = answer;
    if (read >= MIN_CUT_TOKENS && looksTruncated(read, estimator.count(request.text))) {
      await job.refused(`The summariser read only ${read} tokens of its request.`);
      room = (read * CUT_SHARE) / measure.scale;
      continue;
    }
    if (await accept(answer, to)) [previous, from, failures] = [answer.text.trim(), to, 0];
    else if (++failures === ATTEMPTS) return undefined;
  }
  return previous;
}

function jsonBytes(text: string): number {
  return Buffer.byteLength(JSON.stringify(text));
}

/** The length of the next chunk. It ends between two messages, unless that would make it less than half as long. */
function chunkLength(
  text: string,
  most: { tokens: number; bytes: number; maxLength: number },
  count: Tokenizer,
): number {
  if (most.bytes <= 0) return 0;
  const weigh = (piece: string): number =>
    Math.max(count(piece), most.tokens * Math.max(jsonBytes(piece) / most.bytes, piece.length / most.maxLength));
  const length = lengthWithin(text, most.tokens, weigh);
  const boundary = length < text.length ? text.lastIndexOf("\n\n[", length - 2) : -1;
  return boundary > length / 2 ? boundary + 2 : length;
}

function problemWith(
  answer: Exclude<Summary, string>,
  count: Tokenizer,
  allowed: number,
  original: number,
): string | undefined {
  const { text, stopReason = "end" } = answer;
  if (stopReason !== "end" && stopReason !== "other") return `The summary did not finish (${stopReason}).`;
  if (text.trim() === "") return "The summary is blank.";
  if (ERROR_TEXT.test(text)) return "The summary is an error message.";
  const tokens = count(text);
  if (tokens >= original) return "The summary is no shorter than what it summarises.";
  return tokens > allowed ? `The summary has ${tokens} tokens, and there is room for ${allowed}.` : undefined;
}
