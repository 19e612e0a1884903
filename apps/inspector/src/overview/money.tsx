import type { UsageRow } from "@runledger/runtime";
import type { ReactNode } from "react";
import { costText } from "../ui/format.ts";

type Priced = Pick<UsageRow, "requests" | "cost" | "knownCost">;

export const knownPart = ({ cost, knownCost }: Priced): number => cost ?? knownCost ?? 0;

export function Cost({ of }: { of: Priced }): ReactNode {
  return <span className={knownPart(of) > 0 ? "cost" : "cost muted"}>{of.requests === 0 ? "–" : costText(of)}</span>;
}
