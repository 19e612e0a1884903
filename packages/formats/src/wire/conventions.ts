// What agent harnesses write into a history, as far as its words tell.
import type { NewPart } from "@runledger/events";

const INSTRUCTIONS =
  /^\s*(?:<system-reminder>[\s\S]{0,2000}(?:CLAUDE|AGENTS)\.md|# AGENTS\.md|<(?:session_context|loaded_context|environment_context|user_instructions)>)/;

/** Whether a user message is where a harness keeps its project's instructions. */
export function holdsInstructions(content: string | readonly NewPart[]): boolean {
  const texts =
    typeof content === "string" ? [content] : content.map((part) => (part.type === "text" ? part.text : ""));
  return texts.some((text) => INSTRUCTIONS.test(text));
}

const REMINDER = /^\s*<system-reminder>/;
/** These hold the output of a command, a file or another agent. */
const REPORT = /^\s*<(?:task-notification|subagent_notification|turn_aborted|local-command-\w+|bash-std\w+|ide_\w+)>/;
/** How Claude Code and opencode pass on what a person has typed during a turn. */
const RELAYED = /The user sent (?:a new|the following) message/;

/** Whether a text in a user message is a harness's passing note, which no person wrote. */
export function isHarnessNote(text: string): boolean {
  return (REPORT.test(text) || (REMINDER.test(text) && !RELAYED.test(text))) && text.trimEnd().endsWith(">");
}

/** Whether a harness's text opens by naming what the agent is to achieve. */
export function speaksOfGoal(text: string): boolean {
  return !REPORT.test(text) && /(?<![a-z])(?:goal|objective)(?![a-z])/i.test(text.slice(0, 300));
}

/** Whether a text asks for a summary of the conversation, or says that it is one. */
export function speaksOfSummary(text: string): boolean {
  return /summar|compact|snapshot/i.test(text);
}
