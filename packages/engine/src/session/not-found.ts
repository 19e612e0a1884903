import { quote, RunledgerError } from "@runledger/events";
export function sessionNotFound(name: string): RunledgerError {
  return new RunledgerError(
    "session_not_found",
    `There is no session ${quote(name)} in this store. \`sessions\` lists them.`,
  );
}
