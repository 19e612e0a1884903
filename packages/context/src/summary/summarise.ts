import { messageOf, type StopReason } from "@runledger/events";
import { usableTokens } from "../budget.ts";
import type { Tokenizer } from "../estimate.ts";
import type { Cut } from "../plan/cut.ts";
import type { Situation } from "../plan/situation.ts";
import { lengthWithin } from "../text.ts";
import { coveredText, type SummaryRecipe, type SummaryRequest, summaryRequest } from "./request.ts";

/** A summary's text, and why the model stopped if that is known. */
export type Summary = string | { text: string; stopReason?: StopReason };

/** Any function that summarises. One that throws or answers badly is asked again, and then done without. */
export type Summariser = (request: SummaryRequest) => Summary | Promise<Summary>;

export interface SummaryJob {
  summarise(request: SummaryRequest, recipe: SummaryRecipe, position: number): Summary | Promise<Summary>;
  /** Records a summary that was refused. */
  refused(reason: string): Promise<void>;
  focus?: string;
  signal?: AbortSignal;
}

const ATTEMPTS = 2;
/** The instructions, and the frame around the conversation. */
const PROMPT_TOKENS = 300;
const MIN_SUMMARY_TOKENS = 40;
const ERROR_TEXT =
  /^\s*(?:(?:api |http )?error\b\s*(?:[:(]|code|\d{3}|generating)|\w+Error:|[45]\d\d [A-Z{]|\{\s*"(?:error|type"\s*:\s*"error)|<!doctype|<html|(?:i'm |i am )?sorry,|i (?:can't|cannot|am unable to) (?:help|assist|summari[sz]e|comply))/i;

/** Rung 2: rolls the previous summary forward over the covered messages, a chunk at a time. `undefined` if it fails. */
export async function summarise(
  situation: Situation,
  cut: Cut,
  allowedTokens: number,
  job: SummaryJob,
): Promise<string | undefined> {
  const { view, budget, scales, measure } = situation;
  // The model counts in its own tokens, and the estimate may run this much higher.
  const maxTokens = Math.floor(allowedTokens / 1.3);
  if (maxTokens < MIN_SUMMARY_TOKENS) return undefined;
  const covered = coveredText(view, cut.throughSeq);
  const room = Math.min(usableTokens(budget.summaryWindow), budget.summaryWindow - allowedTokens) / measure.scale;

  let previous = view.checkpoint?.summary ?? "";
  for (let from = 0, failures = 0; from < covered.length; ) {
    job.signal?.throwIfAborted();
    const chunkTokens =
      Math.min(room, budget.limit.bytes / 8) - PROMPT_TOKENS - scales.count(previous + (job.focus ?? ""));
    const to = from + chunkLength(covered.slice(from), chunkTokens, scales.count);
    if (to === from) return undefined;
    const recipe: SummaryRecipe = {
      throughSeq: cut.throughSeq,
      range: [from, to],
      previous,
      focus: job.focus,
      maxTokens,
    };
    const request = { ...summaryRequest(covered, recipe), signal: job.signal };
    // Only the whole has to shrink: a short last chunk can rightly make the notes longer than it is.
    const shrinkBelow = scales.count(
      (view.checkpoint?.summary ?? "") + covered.slice(0, Math.min(to, allowedTokens * 16)),
    );
    const answer = await ask(job, request, recipe, situation.at.seq);
    const problem = "error" in answer ? answer.error : problemWith(answer, scales.count, allowedTokens, shrinkBelow);
    if (problem === undefined && "text" in answer) {
      [previous, from, failures] = [answer.text.trim(), to, 0];
    } else {
      await job.refused(problem ?? "");
      if (++failures === ATTEMPTS) return undefined;
    }
  }
  return previous;
}

/** As much as fits, ending between two messages where that costs less than half of it. */
function chunkLength(text: string, tokens: number, count: Tokenizer): number {
  const length = lengthWithin(text, tokens, count);
  const boundary = length < text.length ? text.lastIndexOf("\n\n[", length - 2) : -1;
  return boundary > length / 2 ? boundary + 2 : length;
}

type Answer = Exclude<Summary, string>;

async function ask(
  job: SummaryJob,
  request: SummaryRequest,
  recipe: SummaryRecipe,
  position: number,
): Promise<Answer | { error: string }> {
  try {
    const summary = await job.summarise(request, recipe, position);
    if (typeof summary === "string") return { text: summary };
    return typeof summary?.text === "string" ? summary : { error: "The summariser returned no text." };
  } catch (error) {
    job.signal?.throwIfAborted();
    return { error: `The summariser failed: ${messageOf(error)}` };
  }
}

function problemWith(
  { text, stopReason = "end" }: Answer,
  count: Tokenizer,
  allowed: number,
  shrinkBelow: number,
): string | undefined {
  if (stopReason !== "end" && stopReason !== "other") return `The summary did not finish (${stopReason}).`;
  if (text.trim() === "") return "The summary is blank.";
  if (ERROR_TEXT.test(text)) return "The summary is an error message.";
  const tokens = count(text);
  if (tokens >= shrinkBelow) return "The summary is no shorter than what it summarises.";
  return tokens > allowed ? `The summary has ${tokens} tokens, and there is room for ${allowed}.` : undefined;
}
