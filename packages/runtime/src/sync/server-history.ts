import { isJsonObject, type NewPart, RunledgerError } from "@runledger/events";
import type { ParsedRequest } from "@runledger/formats";

const ADVICE: Record<string, string> = {
  previous_response_id: "Leave it out, set `store: false`, and send the input items, all of them or only the new ones.",
  conversation: "Leave it out, and send the input items, all of them or only the new ones.",
  background: "Leave it out: the answer has to come back on the request that asked for it.",
  thread: "Pass `thread: false` to the tool runner, or leave `thread` out, and send the messages.",
  cachedContent: "Leave it out, and send the contents. Implicit caching still applies.",
  continuationToken: "Set `automaticContinuation: false`, and ask the model to go on in a new message.",
};

/** History that only the provider holds cannot be audited, pruned or reproduced. */
export function refuseServerHistory({ params, messages }: ParsedRequest): void {
  const refuse = (what: string, advice: string): never => {
    throw new RunledgerError(
      "server_history",
      `This request uses ${what}, which keeps history on the provider's server, out of the ledger's sight. ${advice}`,
    );
  };
  for (const [name, advice] of Object.entries(ADVICE)) if (params[name]) refuse(`\`${name}\``, advice);
  if (isJsonObject(params.resumption) && params.resumption.type === "enabled")
    refuse("`resumption`", "Leave it out, and ask the model to go on in a new message.");
  if (messages.some(({ content }) => typeof content !== "string" && content.some(isReference))) {
    refuse("an `item_reference`", "Set `store: false`, so that the items themselves are sent.");
  }
}

function isReference(part: NewPart): boolean {
  if (part.type !== "opaque" || part.dialect !== "openai-responses" || !isJsonObject(part.data)) return false;
  return (part.data.type ?? "item_reference") === "item_reference";
}
