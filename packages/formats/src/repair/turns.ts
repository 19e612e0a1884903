const OPENING = "[The conversation starts here.]";
const CONTINUE = "Continue.";

/**
 * Adds a user turn wherever the model would otherwise speak unprompted: before its first message, between two of its
 * own, and after its last. The turn that ends one request is then in the same place in the next. `opening` holds
 * turns that need no prompt, because they stand for an earlier conversation.
 */
export function promptEveryAnswer<M extends { role: string }>(
  messages: readonly M[],
  user: (text: string) => M,
  opening: readonly M[] = [],
): M[] {
  const turns = [...opening];
  let opened = turns.length > 0;
  const prompt = (): void => {
    if (!opened) turns.push(user(OPENING));
    else if (turns.at(-1)?.role === "assistant") turns.push(user(CONTINUE));
    opened = true;
  };
  for (const message of messages) {
    if (message.role === "assistant") prompt();
    opened ||= message.role === "user";
    turns.push(message);
  }
  prompt();
  return turns;
}

/** A mid-history instruction, for a dialect in which only the user can say it. */
export function systemAsUser(text: string): string {
  return `<system>\n${text}\n</system>`;
}
