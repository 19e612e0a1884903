// How large each message really was. A log hides thinking and reminders, and tokenizers differ, so each step is scaled
// to the growth of the prompt that the provider counted.

import { argumentTexts, estimateTokens, longLines, longWords } from "@runledger/context";
import { callsOf, type Part, partsOf, type RuntimeEvent } from "@runledger/events";
import { isDecision } from "@runledger/projections";
import { isAnswer } from "./script.ts";

/** One message, or any other run of a prompt. */
export interface Piece {
  tokens: number;
  /** Its long words and lines, which an agent can hardly write without having seen them. */
  terms: readonly string[];
}

export interface Message extends Piece {
  /** The terms in its calls. */
  used: readonly string[];
}

export interface Sizes {
  /** By event id. */
  messages: Map<string, Message>;
  /** The system prompt and the tools. */
  fixed: number;
  /** The provider's tokens for each one that runledger estimates, in text that the provider has not counted. */
  density: number;
}

const BYTES_PER_TOKEN = 4;
const [FRAME_TOKENS, MEDIA_TOKENS] = [4, 1600];
/** For a transcript that records neither its usage nor its system prompt. */
const FIXED_TOKENS = 3000;

export function termsOf(text: string): string[] {
  return [...new Set([...longWords(text), ...longLines(text)])];
}

export function tokensOf(pieces: readonly Pick<Piece, "tokens">[]): number {
  return pieces.reduce((total, { tokens }) => total + tokens, 0);
}

interface Measured extends Message {
  estimate: number;
}

function measured(parts: readonly Part[]): Measured {
  const args = callsOf(parts).flatMap(argumentTexts).join("\n");
  const text = [args, ...parts.map((part) => ("text" in part && part.text) || "")].join("\n");
  const beside = FRAME_TOKENS + MEDIA_TOKENS * parts.filter(({ type }) => type === "media" || type === "url").length;
  return {
    tokens: Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN) + beside,
    estimate: estimateTokens(text) + beside,
    terms: termsOf(text),
    used: termsOf(args),
  };
}

/** An answer with a usage, and the messages up to the next. */
interface Step {
  messages: Measured[];
  inputTokens: number;
  outputTokens: number;
  /** The prompt's growth until the next, unless that cannot be these messages' doing. */
  grown?: number;
}

export function sizesOf(events: readonly RuntimeEvent[]): Sizes {
  const messages = new Map<string, Message>();
  const opening: Measured[] = [];
  const steps: Step[] = [];
  let [isEdited, configured] = [false, 0];
  for (const event of events) {
    const { id, type, payload } = event;
    isEdited ||= isDecision(event);
    if (type === "session.configured" && steps.length === 0 && (payload.system || payload.tools))
      configured += JSON.stringify([payload.system, payload.tools]).length / BYTES_PER_TOKEN;
    if (!("content" in payload) || (type === "model.responded" && !isAnswer(event))) continue;
    const message = measured(partsOf<Part>(payload.content));
    messages.set(id, message);
    const usage = isAnswer(event) ? event.payload.usage : undefined;
    if (usage?.inputTokens) {
      const last = steps.at(-1);
      const grown = usage.inputTokens - (last?.inputTokens ?? 0);
      if (last && !isEdited && grown > 0 && grown < 20 * tokensOf(last.messages) + 5000) last.grown = grown;
      steps.push({ ...usage, messages: [] });
      isEdited = false;
    }
    (steps.at(-1)?.messages ?? opening).push(message);
  }
  const [first] = steps;
  const fixed = first ? Math.max(0, first.inputTokens - tokensOf(opening)) : configured || FIXED_TOKENS;
  return { messages, fixed, density: calibrate(steps) };
}

/** Scales the steps' messages, and gives the density of their text. */
function calibrate(steps: readonly Step[]): number {
  const sound = steps.filter(({ grown }) => grown !== undefined);
  const sum = (of: (step: Step) => number): number => sound.reduce((total, step) => total + of(step), 0);
  const scale = sum(({ grown = 0 }) => grown) / sum(({ messages }) => tokensOf(messages)) || 1;
  for (const { messages, outputTokens, grown } of steps) {
    const [answer, ...rest] = messages;
    if (!answer) continue;
    const [target, others] = [grown ?? tokensOf(messages) * scale, tokensOf(rest)];
    answer.tokens = others > 0 ? Math.min(Math.max(answer.tokens, outputTokens), 0.98 * target) : target;
    for (const message of rest) message.tokens *= (target - answer.tokens) / others;
  }
  // An answer's count includes its hidden thinking, so only what follows it shows how text is counted.
  const texts = sound.flatMap(({ messages }) => messages.slice(1));
  return Math.max(1, tokensOf(texts) / texts.reduce((total, { estimate }) => total + estimate, 0) || 1);
}
