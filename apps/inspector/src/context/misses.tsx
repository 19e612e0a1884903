import type { ReactNode } from "react";
import type { Miss } from "../data/types.ts";
import { SeqLink } from "../ui/bits.tsx";
import { duration } from "../ui/format.ts";
import { plain } from "../ui/text.tsx";

export const CAUSES: Record<Miss["cause"], string> = {
  expiry: "expiry",
  edit: "our edit",
  caller: "caller's change",
  unknown: "unknown cause",
};

/** The words of `runledger status`, less the event that they end on. */
function wordsFor(miss: Miss): string {
  if (miss.cause === "expiry") return `expired in a pause of ${duration(miss.pauseMs)}`;
  if (miss.cause === "unknown") return "the ledger does not show why";
  if (miss.cause === "edit") return miss.edit === "read-tool" ? "we added or removed Read" : `our ${miss.edit}`;
  if (miss.changed === "compaction") return "the caller compacted";
  if (miss.changed === "parameter") return `the caller changed ${plain(miss.parameter)}`;
  if (miss.changed === "message") return `the caller changed message #${miss.message}`;
  return `the caller changed the ${miss.changed === "system" ? "system prompt" : miss.changed}`;
}

export function MissCause({ miss }: { miss: Miss }): ReactNode {
  return (
    <>
      {wordsFor(miss)}
      {"seq" in miss && (
        <>
          {" "}
          at <SeqLink seq={miss.seq} />
        </>
      )}
    </>
  );
}
